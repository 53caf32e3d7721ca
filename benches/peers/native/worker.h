// What the native workers share: their side of the dialogue with scripts/benchmark.py, which
// docs/performance.md describes. ../src/lib.rs is the same for Rust.

#pragma once

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

// The value that the `edit` row sets.
constexpr std::string_view kEdited = "edited";

// An arena starts in this block, so that a small message needs no allocation at all.
alignas(16) inline char first_block[32 << 10];

inline void Require(bool condition, const char* failure) {
  if (!condition) [[unlikely]] {
    std::cerr << failure << std::endl;
    std::exit(1);
  }
}

inline std::string ReadFile(const char* path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  Require(std::ifstream(path, std::ios::binary).read(bytes.data(), bytes.size()).good(), "cannot read a file");
  return bytes;
}

// One cell of the table. A worker that cannot do it exits without a word.
struct Job {
  std::string row, type_name, schema, batch, edit_path;
  std::vector<std::string_view> inputs;

  Job(int argc, char** argv) {
    Require(argc == 7, "expected: PEER ROW TYPE SCHEMA INPUTS EDIT_PATH");
    row = argv[2], type_name = argv[3], schema = ReadFile(argv[4]), batch = ReadFile(argv[5]), edit_path = argv[6];
    for (size_t at = 0; at < batch.size();) {
      uint32_t length;
      std::memcpy(&length, &batch[at], sizeof length);
      inputs.push_back(std::string_view(batch).substr(at + sizeof length, length));
      at += sizeof length + length;
    }
  }

  // What a row works on, made from each input before the clock starts.
  auto Prepare(auto make) const {
    std::vector<decltype(make(inputs[0]))> items;
    for (std::string_view input : inputs) items.push_back(make(input));
    return items;
  }
};

// Takes a result while it is still alive. Under the clock it has no file, and only keeps the result
// from being optimised away.
struct Witness {
  std::ofstream* file = nullptr;

  bool WantsEvidence() const { return file != nullptr; }

  void See(std::string_view evidence) const {
    asm volatile("" : : "r"(evidence.data()) : "memory");
    if (!file) return;
    uint32_t length = evidence.size();
    file->write(reinterpret_cast<const char*>(&length), sizeof length).write(evidence.data(), length);
  }
};

inline int64_t ThreadNanoseconds() {
  timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * int64_t{1'000'000'000} + now.tv_nsec;
}

// Answers the script's commands by calling `work(item, witness)` on every item.
void Serve(const auto& items, auto work) {
  std::cout << "ready" << std::endl;
  for (std::string command, argument; std::cin >> command >> std::ws && std::getline(std::cin, argument);) {
    if (command == "time") {
      int64_t passes = std::stoll(argument), start = ThreadNanoseconds();
      while (passes-- > 0) {
        for (const auto& item : items) work(item, Witness{});
      }
      std::cout << ThreadNanoseconds() - start << std::endl;
    } else {
      Require(command == "prove", "expected `time PASSES` or `prove PATH`");
      std::ofstream file(argument, std::ios::binary);
      for (const auto& item : items) work(item, Witness{&file});
      Require(file.flush().good(), "cannot write the evidence");
      std::cout << "done" << std::endl;
    }
  }
}
