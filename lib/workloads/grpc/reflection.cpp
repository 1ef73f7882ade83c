#include "workloads/grpc/calls.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "grpc/fields.hpp"
#include "grpc/framing.hpp"
#include "grpc/services.hpp"
#include "grpc/status.hpp"
#include "http/client/fetch.hpp"
#include "workloads/grpc/reply_check.hpp"

namespace hello::load::grpc {
namespace {

namespace reflection = http::grpc::reflection;
using http::grpc::bytes_field;
using http::grpc::repeated_field;

constexpr std::size_t kLargestSchema = 64 * kMiB;
constexpr std::size_t kMostFiles = 1000;

// Fields of a FileDescriptorProto.
constexpr std::uint32_t kFileName = 1;
constexpr std::uint32_t kImport = 3;

/// Each question is a call of its own, which spares us a two-way stream.
class ReflectionClient {
 public:
  ReflectionClient(const RequestBasis& basis, const http::Target& target)
      : basis_(basis), url_(target.settings.url), fetcher_(target, kLargestSchema) {}

  /// Returns the reply. Throws a StartError.
  std::string ask(std::uint32_t question, std::string_view name) {
    std::string body;
    http::grpc::append_message(body, http::grpc::FieldWriter().add(question, name).message);
    for (; version_ < reflection::kPaths.size(); ++version_) {
      http::ClientRequest request = request_for(basis_, reflection::kPaths[version_].substr(1));
      request.body = http::Body(body);
      const http::FetchedResponse response = fetcher_.fetch(request);
      const http::Headers& last_fields = response.trailers.size() > 0 ? response.trailers : response.headers;
      const std::string_view code = last_fields.find(http::grpc::kStatusField).value_or("");
      if (code == "12" || response.status == 404) continue;
      if (code.empty()) throw failure(fmt::format("HTTP status {} and no grpc-status", response.status));
      if (code != "0")
        throw failure(http::grpc::describe_status(code, last_fields.find(http::grpc::kMessageField)));
      ReplyReader reader(kLargestSchema);
      const std::optional<std::string_view> reply = reader.only_message(response.body);
      if (!reply) throw failure(reader.error()->text);
      return std::string(*reply);
    }
    throw StartError(fmt::format("{} offers no gRPC reflection. {}", url_.authority(), kUseProtoset));
  }

  StartError failure(std::string answer) const {
    std::vector<std::string> secrets;
    for (const auto [name, value] : basis_.headers) {
      if (is_secret_name(name)) secrets.emplace_back(value);
    }
    strike_out(answer, secrets);
    return StartError(fmt::format("{} answered gRPC reflection with {}. {}", url_.authority(),
                                  printable(without_secrets(answer), 400), kUseProtoset));
  }

 private:
  static constexpr std::string_view kUseProtoset =
      "To do without it, give --protoset a file from `protoc --include_imports --descriptor_set_out=FILE`.";

  const RequestBasis& basis_;
  http::Url url_;
  http::Fetcher fetcher_;
  std::size_t version_ = 0;
};

UsageError unknown_service(std::string_view service, ReflectionClient& client) {
  const std::string reply = client.ask(reflection::kListServices, "*");
  std::vector<std::string_view> names;
  for (const std::string_view one : repeated_field(bytes_field(reply, reflection::kServices), 1))
    names.push_back(bytes_field(one, 1));
  return UsageError(
      fmt::format("--call: the server describes no service {}; it lists {}", service,
                  names.empty() ? "none" : printable(fmt::format("{}", fmt::join(names, ", ")), 2000)));
}

/// The file that declares `symbol`, and all its imports. Empty if the server knows none.
std::vector<std::string> files_with_symbol(const std::string& symbol, ReflectionClient& client) {
  std::vector<std::string> files;
  std::set<std::string> names;  // Of the files that have come or were asked for.
  std::size_t size = 0;
  const auto keep_files = [&](const std::string& reply) {
    for (const std::string_view file : repeated_field(bytes_field(reply, reflection::kFiles), 1)) {
      if (!names.emplace(bytes_field(file, kFileName)).second) continue;
      size += files.emplace_back(file).size();
    }
  };

  keep_files(client.ask(reflection::kFileWithSymbol, symbol));
  for (std::size_t i = 0; i < files.size(); ++i) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `files` may grow below.
    const std::string file = files[i];
    for (const std::string_view name : repeated_field(file, kImport)) {
      if (names.contains(std::string(name))) continue;
      if (names.size() >= kMostFiles || size > kLargestSchema)
        throw client.failure(fmt::format("over {} files or {}", kMostFiles, format_size(kLargestSchema)));
      // An import that the server lacks may be a well-known one. If not, `Method` names it.
      keep_files(client.ask(reflection::kFileByName, name));
      names.emplace(name);
    }
  }
  return files;
}

}  // namespace

std::vector<std::string> files_from_reflection(const RequestBasis& basis, const std::string& method,
                                               const http::Target& target) {
  ReflectionClient client(basis, target);
  const std::string service = method.substr(0, method.find('/'));
  std::vector<std::string> files = files_with_symbol(service, client);
  if (files.empty()) throw unknown_service(service, client);
  return files;
}

TypeFinder types_from_reflection(const RequestBasis& basis, const http::Target& target) {
  return [basis, target](const std::string& type) {
    const auto ask = [&] {
      ReflectionClient client(basis, target);
      return files_with_symbol(type, client);
    };
    try {
      // The caller may be inside its thread's event loop, and the client runs one of its own.
      return std::async(std::launch::async, ask).get();
    } catch (const StartError&) {
      return std::vector<std::string>();
    }
  };
}

}  // namespace hello::load::grpc
