// The checksum that the `read` row takes over all values. ../src/checksum.rs explains it.

#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace checksum {

inline uint64_t Integer(uint64_t value) { return std::rotl(value * 0x9E3779B97F4A7C15u, 29); }

inline uint64_t Float(double value) { return Integer(std::bit_cast<uint64_t>(value + 0.0)); }

inline uint64_t Blob(std::string_view bytes) {
  return bytes.empty() ? 0 : Integer(bytes.size() << 16 | uint8_t(bytes.front()) << 8 | uint8_t(bytes.back()));
}

// A list's checksum so far, with one more element.
inline uint64_t Append(uint64_t list, uint64_t element) { return std::rotl(list, 5) + element + 1; }

inline uint64_t Entry(uint64_t key, uint64_t value) { return Integer(Append(key, value)); }

inline uint64_t Message(uint64_t sum_of_fields) { return Integer(sum_of_fields + 1); }

inline std::string_view Evidence(const uint64_t& checksum) {
  return {reinterpret_cast<const char*>(&checksum), sizeof checksum};
}

}  // namespace checksum
