// The numbers in this file's calls of `add` are those of the fields in Protocol Buffers' descriptor.proto.

#include "services/grpc/descriptors.hpp"

#include <fmt/format.h>

#include "grpc/fields.hpp"
#include "grpc/services.hpp"

namespace hello::server::grpc {
namespace {

using http::grpc::FieldWriter;

enum class Type : std::uint8_t { kUint64 = 4, kString = 9, kBytes = 12, kUint32 = 13, kEnum = 14 };

/// A FieldDescriptorProto for a field that is not repeated, and whose name is one word.
FieldWriter field(std::string_view name, std::uint32_t number, Type type) {
  constexpr std::uint64_t kSingular = 1;
  return FieldWriter()
      .add(1, name)
      .add(3, number)
      .add(4, kSingular)
      .add(5, static_cast<std::uint64_t>(type))
      .add(10, name);
}

class FileBuilder {
 public:
  FileBuilder(std::string_view name, std::string_view package, std::string_view service)
      : package_(package), file_{std::string(name), full_name(service), {full_name(service)}} {
    descriptor_.add(1, name).add(2, package).add(12, "proto3");
    service_.add(1, service);
  }

  /// Returns the name by which a field refers to the enum, which is a part of the next message.
  std::string nested_enum(std::string_view message, std::string_view name,
                          const std::vector<std::string_view>& values) {
    FieldWriter descriptor = FieldWriter().add(1, name);
    for (std::size_t number = 0; number < values.size(); ++number)
      descriptor.add(2, FieldWriter().add(1, values[number]).add(2, number));
    next_message_.add(4, descriptor);
    return "." + file_.symbols.emplace_back(fmt::format("{}.{}", full_name(message), name));
  }

  void message(std::string_view name, const std::vector<FieldWriter>& fields) {
    next_message_.add(1, name);
    for (const FieldWriter& one : fields) next_message_.add(2, one);
    descriptor_.add(4, next_message_);
    next_message_ = {};
    file_.symbols.push_back(full_name(name));
  }

  void method(std::string_view name, std::string_view request, std::string_view reply, bool streams_replies) {
    FieldWriter descriptor =
        FieldWriter().add(1, name).add(2, "." + full_name(request)).add(3, "." + full_name(reply));
    if (streams_replies) descriptor.add(6, std::uint64_t{1});
    service_.add(2, descriptor);
    file_.symbols.push_back(fmt::format("{}.{}", file_.service, name));
  }

  ProtoFile finish() {
    file_.descriptor = descriptor_.add(6, service_).message;
    return file_;
  }

 private:
  std::string full_name(std::string_view name) const { return fmt::format("{}.{}", package_, name); }

  std::string_view package_;
  ProtoFile file_;
  FieldWriter descriptor_;
  FieldWriter service_;
  FieldWriter next_message_;
};

}  // namespace

ProtoFile echo_file() {
  namespace echo = http::grpc::echo;
  FileBuilder file(echo::kFile, "hello", "Echo");
  const FieldWriter text = field("text", echo::kText, Type::kString);
  const FieldWriter payload = field("payload", echo::kPayload, Type::kBytes);
  file.message("EchoMessage", {text, payload});
  file.message("RepeatRequest", {text, payload, field("count", echo::kCount, Type::kUint32)});
  file.message("RepeatReply", {text, payload, field("sequence", echo::kSequence, Type::kUint64)});
  file.method("Echo", "EchoMessage", "EchoMessage", /*streams_replies=*/false);
  file.method("Repeat", "RepeatRequest", "RepeatReply", /*streams_replies=*/true);
  return file.finish();
}

ProtoFile health_file() {
  FileBuilder file("grpc/health/v1/health.proto", "grpc.health.v1", "Health");
  file.message("HealthCheckRequest", {field("service", 1, Type::kString)});
  const std::string status = file.nested_enum("HealthCheckResponse", "ServingStatus",
                                              {"UNKNOWN", "SERVING", "NOT_SERVING", "SERVICE_UNKNOWN"});
  file.message("HealthCheckResponse", {field("status", 1, Type::kEnum).add(6, status)});
  file.method("Check", "HealthCheckRequest", "HealthCheckResponse", /*streams_replies=*/false);
  file.method("Watch", "HealthCheckRequest", "HealthCheckResponse", /*streams_replies=*/true);
  return file.finish();
}

}  // namespace hello::server::grpc
