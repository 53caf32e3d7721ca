// The worker for upb: strings alias the input, and the tables come from the schema at run time. They
// are the tables that generated code holds, and upb runs one decoder and one encoder over either.

#include <google/protobuf/descriptor.upb.h>
#include <upb/json/decode.h>
#include <upb/json/encode.h>
#include <upb/message/accessors.h>
#include <upb/reflection/def.h>
#include <upb/text/encode.h>
#include <upb/wire/decode.h>
#include <upb/wire/encode.h>

#include <memory>
#include <regex>

#include "checksum.h"
#include "worker.h"

namespace {

using Arena = std::unique_ptr<upb_Arena, decltype([](upb_Arena* arena) { upb_Arena_Free(arena); })>;

Arena InFirstBlock() { return Arena(upb_Arena_Init(first_block, sizeof first_block, &upb_alloc_global)); }

const upb_MessageDef* LoadType(const Job& job, upb_DefPool* pool, upb_Arena* arena) {
  auto* set = google_protobuf_FileDescriptorSet_parse(job.schema.data(), job.schema.size(), arena);
  Require(set, "the schema does not decode");
  size_t count;
  auto* files = google_protobuf_FileDescriptorSet_file(set, &count);
  for (size_t at = 0; at < count; at++) Require(upb_DefPool_AddFile(pool, files[at], nullptr), "the schema is not valid");
  const upb_MessageDef* type = upb_DefPool_FindMessageByName(pool, job.type_name.c_str());
  Require(type, "the schema has no such type");
  return type;
}

uint64_t Read(const upb_Message* message, const upb_MiniTable* table);

// Of the element `at` that place in an array of this field's values.
[[gnu::always_inline]] inline uint64_t ReadValue(const upb_MiniTableField* field, const void* values, size_t at = 0) {
  auto get = [&]<class T>(T value) { return std::memcpy(&value, static_cast<const T*>(values) + at, sizeof value), value; };
  switch (upb_MiniTableField_CType(field)) {
    case kUpb_CType_Bool: return checksum::Integer(get(bool{}));
    case kUpb_CType_Enum:
    case kUpb_CType_Int32: return checksum::Integer(get(int32_t{}));
    case kUpb_CType_UInt32: return checksum::Integer(get(uint32_t{}));
    case kUpb_CType_Int64:
    case kUpb_CType_UInt64: return checksum::Integer(get(uint64_t{}));
    case kUpb_CType_Float: return checksum::Float(get(float{}));
    case kUpb_CType_Double: return checksum::Float(get(double{}));
    case kUpb_CType_Message: return Read(get(static_cast<upb_Message*>(nullptr)), upb_MiniTable_SubMessage(field));
    default: {
      upb_StringView bytes = get(upb_StringView{});
      return checksum::Blob({bytes.data, bytes.size});
    }
  }
}

uint64_t ReadMap(const upb_Map* map, const upb_MiniTable* entry) {
  uint64_t sum = 0;
  upb_MessageValue key, value;
  for (size_t position = kUpb_Map_Begin; map && upb_Map_Next(map, &key, &value, &position);) {
    sum += checksum::Entry(ReadValue(upb_MiniTable_MapKey(entry), &key), ReadValue(upb_MiniTable_MapValue(entry), &value));
  }
  return sum;
}

uint64_t Read(const upb_Message* message, const upb_MiniTable* table) {
  uint64_t sum = 0;
  for (int index = 0; index < upb_MiniTable_FieldCount(table); index++) {
    const upb_MiniTableField* field = upb_MiniTable_GetFieldByIndex(table, index);
    if (upb_MiniTableField_IsScalar(field)) {
      if (upb_MiniTableField_HasPresence(field) && !upb_Message_HasBaseField(message, field)) continue;
      upb_MessageValue value = {};
      _upb_Message_GetNonExtensionField(message, field, &value, &value);  // What generated getters call.
      sum += ReadValue(field, &value);
    } else if (upb_MiniTableField_IsMap(field)) {
      sum += ReadMap(upb_Message_GetMap(message, field), upb_MiniTable_MapEntrySubMessage(field));
    } else if (const upb_Array* array = upb_Message_GetArray(message, field)) {
      uint64_t list = 0;
      for (size_t at = 0; at < upb_Array_Size(array); at++) {
        list = checksum::Append(list, ReadValue(field, upb_Array_DataPtr(array), at));
      }
      sum += list;
    }
  }
  return checksum::Message(sum);
}

// A field on the way to the edit, looked up before the clock starts.
struct Step {
  const upb_MiniTableField* field;
  std::string key;
  size_t index;
};

std::vector<Step> ResolvePath(const std::string& path, const upb_MessageDef* type) {
  std::vector<Step> steps;
  const std::regex step(R"((\w+)(?:\[(\w+)\])?)");
  for (std::sregex_iterator match(path.begin(), path.end(), step), end; match != end; ++match) {
    const upb_FieldDef* field = upb_MessageDef_FindFieldByName(type, match->str(1).c_str());
    Require(field, "the type has no field to edit");
    steps.push_back({upb_FieldDef_MiniTable(field), match->str(2), size_t(std::atoi(match->str(2).c_str()))});
    if (upb_FieldDef_IsMap(field)) field = upb_MessageDef_FindFieldByName(upb_FieldDef_MessageSubDef(field), "value");
    type = upb_FieldDef_MessageSubDef(field);
  }
  return steps;
}

void Edit(upb_Message* message, const std::vector<Step>& steps, upb_Arena* arena) {
  const upb_MessageValue edited = {.str_val = {kEdited.data(), kEdited.size()}};
  for (const Step& step : steps) {
    const bool is_last = &step == &steps.back();
    if (upb_MiniTableField_IsMap(step.field)) {
      const upb_MessageValue key = {.str_val = {step.key.data(), step.key.size()}};
      message = upb_Map_GetMutable(upb_Message_GetMutableMap(message, step.field), key);
    } else if (upb_MiniTableField_IsArray(step.field)) {
      upb_Array* array = upb_Message_GetMutableArray(message, step.field);
      Require(array && step.index < upb_Array_Size(array), "the field to edit is missing");
      if (is_last) return upb_Array_Set(array, step.index, edited);
      message = upb_Array_GetMutable(array, step.index);
    } else {
      if (is_last) return upb_Message_SetBaseFieldString(message, step.field, edited.str_val);
      message = upb_Message_GetOrCreateMutableMessage(message, step.field, arena);
    }
    Require(message, "the field to edit is missing");
  }
}

}  // namespace

int main(int argc, char** argv) {
  const Job job(argc, argv);
  upb_DefPool* pool = upb_DefPool_New();
  const Arena lasting(upb_Arena_New());
  const upb_MessageDef* type = LoadType(job, pool, lasting.get());
  const upb_MiniTable* table = upb_MessageDef_MiniTable(type);

  auto decode = [&](std::string_view input, upb_Arena* arena) {
    upb_Message* message = upb_Message_New(table, arena);
    auto status = upb_Decode(input.data(), input.size(), message, table, nullptr, kUpb_DecodeOption_AliasString, arena);
    Require(status == kUpb_DecodeStatus_Ok, "the input does not decode");
    return message;
  };
  auto encode = [&](const upb_Message* message, int options, upb_Arena* arena, Witness witness) {
    char* bytes;
    size_t size;
    Require(upb_Encode(message, table, options, arena, &bytes, &size) == kUpb_EncodeStatus_Ok, "cannot encode");
    witness.See({bytes, size});
  };
  auto decoded = [&] { return job.Prepare([&](std::string_view input) { return decode(input, lasting.get()); }); };

  // Each input is parsed onto an arena of its own, used, and freed.
  auto serve_parsed = [&](auto parse, auto use) {
    Serve(job.inputs, [&](std::string_view input, Witness witness) {
      const Arena arena = InFirstBlock();
      use(parse(input, arena.get()), arena.get(), witness);
    });
  };
  auto keep = [&](upb_Message* message, upb_Arena* arena, Witness witness) {
    if (witness.WantsEvidence()) encode(message, 0, arena, witness);
  };
  // upb prints into the caller's buffer, and must start again if that is too small: so it is kept.
  auto serve_printed = [&](auto print) {
    std::string buffer;
    Serve(decoded(), [&](const upb_Message* message, Witness witness) {
      size_t size;
      while ((size = print(message, buffer.data(), buffer.size())) >= buffer.size()) {
        Require(size != size_t(-1), "the message does not print");
        buffer.resize(size + 1);
      }
      witness.See({buffer.data(), size});
    });
  };

  if (job.row == "decode") {
    serve_parsed(decode, keep);
  } else if (job.row == "read") {
    serve_parsed(decode, [&](upb_Message* message, upb_Arena*, Witness witness) {
      witness.See(checksum::Evidence(Read(message, table)));
    });
  } else if (job.row == "encode") {
    Serve(decoded(), [&](const upb_Message* message, Witness witness) {
      encode(message, kUpb_EncodeOption_Deterministic, InFirstBlock().get(), witness);
    });
  } else if (job.row == "edit") {
    const std::vector<Step> steps = ResolvePath(job.edit_path, type);
    serve_parsed(decode, [&](upb_Message* message, upb_Arena* arena, Witness witness) {
      Edit(message, steps, arena);
      encode(message, 0, arena, witness);
    });
  } else if (job.row == "print-text") {
    serve_printed([&](auto* message, char* text, size_t room) { return upb_TextEncode(message, type, pool, 0, text, room); });
  } else if (job.row == "print-json") {
    serve_printed([&](auto* message, char* json, size_t room) {
      return upb_JsonEncode(message, type, pool, 0, json, room, nullptr);
    });
  } else if (job.row == "parse-json") {
    auto parse = [&](std::string_view json, upb_Arena* arena) {
      upb_Message* message = upb_Message_New(table, arena);
      upb_Status status;
      upb_Status_Clear(&status);
      Require(upb_JsonDecode(json.data(), json.size(), message, type, pool, 0, arena, &status), status.msg);
      return message;
    };
    serve_parsed(parse, keep);
  }
}
