// The worker for C++ protobuf: generated code, on an arena. It is also the referee, for which it takes
// any type of the schema, as a dynamic message.

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>

#include "checksum.h"
#include "tensorflow/core/example/example.pb.h"
#include "tensorflow/core/protobuf/config.pb.h"
#include "tensorflow/core/protobuf/saved_model.pb.h"
#include "worker.h"

namespace proto = google::protobuf;
namespace tf = tensorflow;

namespace {

const proto::Message& Prototype(const Job& job) {
  if (auto* type = proto::DescriptorPool::generated_pool()->FindMessageTypeByName(job.type_name)) {
    return *proto::MessageFactory::generated_factory()->GetPrototype(type);
  }
  static proto::DescriptorPool pool;
  static proto::DynamicMessageFactory factory(&pool);
  proto::FileDescriptorSet files;
  Require(files.ParseFromString(job.schema), "the schema does not decode");
  for (const auto& file : files.file()) Require(pool.BuildFile(file), "the schema is not valid");
  auto* type = pool.FindMessageTypeByName(job.type_name);
  Require(type, "the schema has no such type");
  return *factory.GetPrototype(type);
}

proto::ArenaOptions InFirstBlock() {
  proto::ArenaOptions options;
  options.initial_block = first_block;
  options.initial_block_size = sizeof first_block;
  options.start_block_size = sizeof first_block;
  options.max_block_size = 1 << 20;
  return options;
}

// Into a flat array of the right size, the library's fastest way.
void Encode(const proto::Message& message, bool is_deterministic, Witness witness) {
  size_t size = message.ByteSizeLong();
  auto bytes = std::make_unique_for_overwrite<uint8_t[]>(size);
  proto::io::EpsCopyOutputStream stream(bytes.get(), size, is_deterministic);
  message._InternalSerialize(bytes.get(), &stream);
  witness.See({reinterpret_cast<char*>(bytes.get()), size});
}

uint64_t Read(const proto::Message& message);

// Of a singular field, or of the element `at` that place in a repeated one.
uint64_t ReadValue(const proto::Message& message, const proto::Reflection& reflection, const proto::FieldDescriptor* field,
                   int at = -1) {
#define GET(Type, ...)                                                      \
  (at < 0 ? reflection.Get##Type(message, field __VA_OPT__(, ) __VA_ARGS__) \
          : reflection.GetRepeated##Type(message, field, at __VA_OPT__(, ) __VA_ARGS__))
  static std::string scratch;
  switch (field->cpp_type()) {
    case proto::FieldDescriptor::CPPTYPE_BOOL: return checksum::Integer(GET(Bool));
    case proto::FieldDescriptor::CPPTYPE_ENUM: return checksum::Integer(GET(EnumValue));
    case proto::FieldDescriptor::CPPTYPE_INT32: return checksum::Integer(GET(Int32));
    case proto::FieldDescriptor::CPPTYPE_INT64: return checksum::Integer(GET(Int64));
    case proto::FieldDescriptor::CPPTYPE_UINT32: return checksum::Integer(GET(UInt32));
    case proto::FieldDescriptor::CPPTYPE_UINT64: return checksum::Integer(GET(UInt64));
    case proto::FieldDescriptor::CPPTYPE_FLOAT: return checksum::Float(GET(Float));
    case proto::FieldDescriptor::CPPTYPE_DOUBLE: return checksum::Float(GET(Double));
    case proto::FieldDescriptor::CPPTYPE_STRING: return checksum::Blob(GET(StringReference, &scratch));
    default: return Read(GET(Message));
  }
#undef GET
}

uint64_t Read(const proto::Message& message) {
  const proto::Reflection& reflection = *message.GetReflection();
  std::vector<const proto::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  uint64_t sum = 0;
  for (const proto::FieldDescriptor* field : fields) {
    if (field->is_map()) {
      for (int at = 0, size = reflection.FieldSize(message, field); at < size; at++) {
        const proto::Message& entry = reflection.GetRepeatedMessage(message, field, at);
        sum += checksum::Entry(ReadValue(entry, *entry.GetReflection(), field->message_type()->map_key()),
                               ReadValue(entry, *entry.GetReflection(), field->message_type()->map_value()));
      }
    } else if (field->is_repeated()) {
      uint64_t list = 0;
      for (int at = 0, size = reflection.FieldSize(message, field); at < size; at++) {
        list = checksum::Append(list, ReadValue(message, reflection, field, at));
      }
      sum += list;
    } else {
      sum += ReadValue(message, reflection, field);
    }
  }
  return checksum::Message(sum);
}

void EditGraph(tf::GraphDef& graph) {
  Require(graph.node_size() > 0, "the field to edit is missing");
  graph.mutable_node(0)->set_device(kEdited);
}

void Edit(proto::Message& message) {
  if (auto* example = proto::DynamicCastMessage<tf::Example>(&message)) {
    auto* city = (*example->mutable_features()->mutable_feature())["city"].mutable_bytes_list();
    Require(city->value_size() > 0, "the field to edit is missing");
    city->set_value(0, kEdited);
  } else if (auto* config = proto::DynamicCastMessage<tf::ConfigProto>(&message)) {
    config->mutable_gpu_options()->set_allocator_type(kEdited);
  } else if (auto* stats = proto::DynamicCastMessage<tf::StepStats>(&message)) {
    Require(stats->dev_stats_size() > 0, "the field to edit is missing");
    stats->mutable_dev_stats(0)->set_device(kEdited);
  } else if (auto* model = proto::DynamicCastMessage<tf::SavedModel>(&message)) {
    Require(model->meta_graphs_size() > 0, "the field to edit is missing");
    EditGraph(*model->mutable_meta_graphs(0)->mutable_graph_def());
  } else {
    EditGraph(proto::DynamicCastMessage<tf::GraphDef>(message));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const Job job(argc, argv);
  const proto::Message& prototype = Prototype(job);
  auto decode = [](std::string_view input, proto::Message* message) { return message->ParseFromString(input); };

  // Each input is parsed onto an arena of its own, used, and freed.
  auto serve_parsed = [&](auto parse, auto use) {
    Serve(job.inputs, [&](std::string_view input, Witness witness) {
      proto::Arena arena(InFirstBlock());
      proto::Message* message = prototype.New(&arena);
      Require(parse(input, message), "the input does not parse");
      use(*message, witness);
    });
  };
  auto keep = [](proto::Message& message, Witness witness) {
    if (witness.WantsEvidence()) Encode(message, true, witness);
  };
  auto serve_decoded = [&](auto work) {
    proto::Arena arena(InFirstBlock());
    auto prepare = [&](std::string_view input) {
      proto::Message* message = prototype.New(&arena);
      Require(decode(input, message), "the input does not decode");
      return message;
    };
    Serve(job.Prepare(prepare), work);
  };
  auto serve_printed = [&](auto print) {
    serve_decoded([&](const proto::Message* message, Witness witness) {
      std::string text;
      Require(print(*message, &text), "the message does not print");
      witness.See(text);
    });
  };

  if (job.row == "decode") {
    serve_parsed(decode, keep);
  } else if (job.row == "read") {
    serve_parsed(decode, [](proto::Message& message, Witness witness) { witness.See(checksum::Evidence(Read(message))); });
  } else if (job.row == "encode") {
    serve_decoded([](const proto::Message* message, Witness witness) { Encode(*message, true, witness); });
  } else if (job.row == "edit") {
    serve_parsed(decode, [](proto::Message& message, Witness witness) {
      Edit(message);
      Encode(message, false, witness);
    });
  } else if (job.row == "print-text") {
    serve_printed([](auto& message, auto* text) { return proto::TextFormat::PrintToString(message, text); });
  } else if (job.row == "parse-text") {
    serve_parsed([](auto text, auto* message) { return proto::TextFormat::ParseFromString(text, message); }, keep);
  } else if (job.row == "print-json") {
    serve_printed([](auto& message, auto* json) { return proto::json::MessageToJsonString(message, json).ok(); });
  } else if (job.row == "parse-json") {
    serve_parsed([](auto json, auto* message) { return proto::json::JsonStringToMessage(json, message).ok(); }, keep);
  }
}
