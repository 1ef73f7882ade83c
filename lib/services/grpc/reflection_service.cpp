// Server reflection: a two-way stream on which a client asks for the services' descriptors.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "grpc/fields.hpp"
#include "grpc/services.hpp"
#include "services/grpc/call.hpp"

namespace hello::server::grpc {
namespace {

using http::grpc::FieldWriter;

/// A .proto file with one service, as reflection hands it out.
struct ProtoFile {
  std::string name;
  std::string service;               ///< With its package.
  std::vector<std::string> symbols;  ///< The full names of the service, its methods and its types.
  std::string descriptor;            ///< A serialised FileDescriptorProto.
};

// The numbers in the calls of `add` below are those of the fields in Protocol Buffers' descriptor.proto.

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

namespace reflection = http::grpc::reflection;
using Files = std::vector<ProtoFile>;

/// A question is a name. Only --max_body_size can make this smaller.
constexpr std::uint64_t kLargestQuestion = 16 * kKiB;

/// HTTP/2 cannot pause one stream's input, so a client that asks on without reading is cut off after this
/// many bytes of answers that wait for room.
constexpr std::size_t kMostUnread = 256 * kKiB;

void add_error(FieldWriter& reply, Code code, std::string_view text) {
  reply.add(reflection::kError, FieldWriter().add(1, static_cast<std::uint64_t>(code)).add(2, text));
}

void add_answer(FieldWriter& reply, std::uint32_t question, std::string_view name, const Files& files) {
  if (question == reflection::kListServices) {
    FieldWriter services;
    for (const ProtoFile& file : files) services.add(1, FieldWriter().add(1, file.service));
    reply.add(reflection::kServices, services);
    return;
  }
  if (question == reflection::kFileWithExtension)
    return add_error(reply, Code::kNotFound, "no such extension");
  const auto file = std::ranges::find_if(files, [&](const ProtoFile& one) {
    return question == reflection::kFileByName ? one.name == name : std::ranges::count(one.symbols, name) > 0;
  });
  if (file == files.end()) {
    add_error(reply, Code::kNotFound, fmt::format("'{}' is not known here", printable(name)));
  } else if (question == reflection::kExtensionNumbersOfType) {
    reply.add(reflection::kExtensionNumbers, FieldWriter().add(1, name));
  } else {
    reply.add(reflection::kFiles, FieldWriter().add(1, file->descriptor));
  }
}

std::string reply_to(std::string_view request, const Files& files) {
  std::optional<http::grpc::Field> question;
  for (http::grpc::FieldReader reader(request); const auto field = reader.next();) {
    if (field->bytes && field->number >= reflection::kFileByName &&
        field->number <= reflection::kListServices)
      question = field;
  }
  FieldWriter reply;
  reply.add(reflection::kHost, http::grpc::bytes_field(request, reflection::kHost));
  reply.add(reflection::kOriginalRequest, request);
  if (question) {
    add_answer(reply, question->number, *question->bytes, files);
  } else {
    add_error(reply, Code::kInvalidArgument, "the request asks nothing");
  }
  return std::move(reply.message);
}

class ReflectionStream final : public http::StreamHandler {
 public:
  ReflectionStream(http::Exchange& exchange, const RouteContext& context, const Files& files,
                   TimePoint deadline)
      : exchange_(exchange),
        context_(context),
        files_(files),
        reader_(std::min(kLargestQuestion, context.settings.http.max_body_size)),
        memory_(context.memory),
        deadline_(deadline),
        last_heard_(context.loop.now()),
        tick_(context.loop, [this] { end_if_overdue(); }) {
    tick_.start_after(kWaitingStreamTick);
  }

  void on_data(std::string_view piece) override {
    last_heard_ = context_.loop.now();
    while (!has_ended_) {
      const std::optional<std::string_view> request = reader_.next(piece);
      if (!request) break;
      answer(*request);
    }
    end_if_malformed(reader_.error());
    if (!memory_.try_set(reader_.memory_size()))
      end(Code::kUnavailable, "the server holds all that --max_buffered_size allows; try again");
  }

  void on_end() override {
    end_if_malformed(reader_.error_at_end());
    end(Code::kOk, {});
  }

  void on_writable() override { unread_ = 0; }

 private:
  void answer(std::string_view request) {
    if (!http::grpc::FieldReader(request).is_well_formed())
      return end(Code::kInternal, "a request's message is not valid Protocol Buffers");
    std::string body;
    http::grpc::append_message(body, reply_to(request, files_));
    if (!exchange_.write(body)) unread_ += body.size();
    if (unread_ > kMostUnread) end(Code::kResourceExhausted, "too many answers are waiting to be read");
  }

  void end_if_malformed(const std::optional<http::grpc::FramingError>& error) {
    if (error) end(code_of(*error), "the request has " + error->text);
  }

  void end_if_overdue() {
    const TimePoint now = context_.loop.now();
    if (context_.http.is_shutting_down()) return end(Code::kUnavailable, kShuttingDown);
    if (now >= deadline_) return end(Code::kDeadlineExceeded, kTimedOut);
    // Tools leave this stream open beside their calls. It ends with a status before it counts as a slow
    // upload.
    if (now - last_heard_ >= context_.settings.http.idle_timeout / 2)
      return end(Code::kUnavailable, "nothing was asked for half of --idle_timeout");
    tick_.start_after(kWaitingStreamTick);
  }

  void end(Code code, std::string_view cause) {
    tick_.cancel();
    if (!std::exchange(has_ended_, true)) end_stream(exchange_, code, cause);
  }

  http::Exchange& exchange_;
  const RouteContext& context_;
  const Files& files_;
  http::grpc::MessageReader reader_;
  http::MemoryBudget::Claim memory_;
  TimePoint deadline_;
  TimePoint last_heard_;
  std::size_t unread_ = 0;
  bool has_ended_ = false;
  net::Timer tick_;
};

}  // namespace

void add_reflection_service(Router& router, const RouteContext& context) {
  Files files{health_file()};
  if (context.settings.test_routes) files.push_back(echo_file());
  const auto serve_empty = [&loop = context.loop](http::Exchange& exchange) {
    if (begin_call(exchange, loop)) end_call(exchange, Code::kOk);
  };
  const auto open = [context, files](http::Exchange& exchange) -> std::unique_ptr<http::StreamHandler> {
    const std::optional<Call> call = begin_call(exchange, context.loop);
    return call ? std::make_unique<ReflectionStream>(exchange, context, files, call->deadline) : nullptr;
  };
  for (const std::string_view path : reflection::kPaths) {
    router.add({.path = std::string(path),
                .methods = {"POST"},
                .is_monitoring = true,
                .serve = serve_empty,
                .open_stream = open});
  }
}

}  // namespace hello::server::grpc
