// The only file that uses libprotobuf.

#include "workloads/grpc/method.hpp"

#include "base/errors.hpp"

#if HELLO_WITH_PROTOBUF

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/descriptor_database.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <google/protobuf/util/type_resolver_util.h>

#include <mutex>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "base/transcode.hpp"
#include "cli/secrets.hpp"
#include "json/document.hpp"

namespace hello::load::grpc {
namespace {

namespace pb = google::protobuf;

constexpr std::size_t kMostNamesListed = 20;
constexpr const char* kTypeHost = "type.googleapis.com";

/// libprotobuf takes no deeper nesting.
constexpr json::Rules kMessageRules{
    .allows_repeats = false, .deepest = 100, .advice = R"(write a message like {"name": "value"})"};

/// The JSON of each message in a user's text or file: the items of an array if `split_array`, and otherwise
/// the whole. Blank text is an empty message. Throws a UsageError that quotes none of the text.
std::vector<std::string> split_json_messages(std::string_view text, bool split_array) {
  std::string storage;
  text = trim(to_utf8(text, "", storage));
  if (text.empty()) return {"{}"};
  const json::Value json = json::parse(text, kMessageRules);
  if (!split_array || !json.is_array()) return {json.dump()};
  if (json.items.empty()) throw UsageError("the array holds no message");
  std::vector<std::string> items;
  items.reserve(json.items.size());
  for (const json::Value& item : json.items) items.push_back(item.dump());
  return items;
}

/// libprotobuf escapes `<` and `>`, which a user would not look for in that form.
std::string with_plain_angle_brackets(std::string json) {
  if (json.find("\\u003") == std::string::npos) return json;
  std::string plain;
  for (std::string_view rest = json; !rest.empty();) {
    const bool is_bracket = rest.starts_with("\\u003c") || rest.starts_with("\\u003e");
    // Any other escape is copied whole, so that an escaped backslash starts no escape.
    const std::string_view piece = rest.substr(0, is_bracket ? 6 : rest.front() == '\\' ? 2 : 1);
    plain += !is_bracket ? piece : piece.back() == 'c' ? "<" : ">";
    rest.remove_prefix(piece.size());
  }
  return plain;
}

/// Keeps the first reason why descriptors do not fit together.
struct FirstError final : pb::DescriptorPool::ErrorCollector {
  void AddError(const std::string& file, const std::string&, const pb::Message*, ErrorLocation,
                const std::string& message) override {
    if (text.empty()) text = printable(fmt::format("{}: {}", file, message), 400);
  }

  std::string text;
};

/// The files that were given, and those that are found later for the types inside an `Any`. Its pool calls it
/// under a lock.
struct FileStore final : pb::SimpleDescriptorDatabase {
  /// A server whose replies name ever new types must not hold up each call.
  static constexpr std::size_t kMostQuestions = 100;

  bool FindFileContainingSymbol(const std::string& symbol, pb::FileDescriptorProto* output) override {
    if (SimpleDescriptorDatabase::FindFileContainingSymbol(symbol, output)) return true;
    if (!find_type || asked.size() == kMostQuestions || !asked.insert(symbol).second) return false;
    for (const std::string& bytes : find_type(symbol)) {
      if (pb::FileDescriptorProto file; file.ParseFromString(bytes)) Add(file);
    }
    return SimpleDescriptorDatabase::FindFileContainingSymbol(symbol, output);
  }

  TypeFinder find_type;
  std::set<std::string> asked;
};

std::string listed(std::vector<std::string> names) {
  if (names.size() > kMostNamesListed) {
    names.resize(kMostNamesListed);
    names.emplace_back("...");
  }
  return names.empty() ? "none" : printable(fmt::format("{}", fmt::join(names, ", ")), 2000);
}

std::string type_url(const pb::Descriptor& type) {
  return fmt::format("{}/{}", kTypeHost, type.full_name());
}

/// Returns null unless `bytes` are a message of the prototype's type.
std::unique_ptr<pb::Message> parse_message(const pb::Message& prototype, std::string_view bytes) {
  std::unique_ptr<pb::Message> message(prototype.New());
  if (!message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return nullptr;
  return message;
}

struct Schema final : Method {
  Schema(const std::vector<std::string>& files, std::string_view name, TypeFinder find_type) {
    add_files(files);
    const pb::ServiceDescriptor& service = find_service(std::string(take_until(name, '/')));
    method = service.FindMethodByName(std::string(name));
    if (method == nullptr) {
      std::vector<std::string> names;
      names.reserve(static_cast<std::size_t>(service.method_count()));
      for (int i = 0; i < service.method_count(); ++i) names.push_back(service.method(i)->name());
      throw UsageError(
          fmt::format("--call: {} has no method {}; it has {}", service.full_name(), name, listed(names)));
    }
    reply = factory.GetPrototype(method->output_type());
    given.find_type = std::move(find_type);
  }

  bool streams_requests() const override { return method->client_streaming(); }

  bool streams_replies() const override { return method->server_streaming(); }

  std::string reply_type() const override { return method->output_type()->full_name(); }

  std::vector<std::string> requests_from_json(std::string_view json) const override {
    return from_json(*method->input_type(), json);
  }

  std::vector<std::string> replies_from_json(std::string_view json) const override {
    return from_json(*method->output_type(), json);
  }

  bool is_reply(std::string_view message) const override { return parse_message(*reply, message) != nullptr; }

  std::optional<std::string> reply_to_json(std::string_view message) const override {
    // The printer needs the fields in the order in which libprotobuf writes them, and checks nothing.
    const std::unique_ptr<pb::Message> parsed = parse_message(*reply, message);
    pb::util::JsonPrintOptions options;
    options.always_print_primitive_fields = true;
    std::string json;
    if (!parsed || !pb::util::BinaryToJsonString(resolver.get(), type_url(*parsed->GetDescriptor()),
                                                 parsed->SerializeAsString(), &json, options)
                        .ok()) {
      return std::nullopt;
    }
    return with_plain_angle_brackets(std::move(json));
  }

  bool replies_are_equal(std::string_view a, std::string_view b) const override {
    const std::unique_ptr<pb::Message> first = parse_message(*reply, a);
    const std::unique_ptr<pb::Message> second = parse_message(*reply, b);
    if (!first || !second) return false;
    first->DiscardUnknownFields();
    second->DiscardUnknownFields();
    pb::util::DefaultFieldComparator values;
    values.set_treat_nan_as_equal(true);
    pb::util::MessageDifferencer differencer;
    differencer.set_field_comparator(&values);
    return differencer.Compare(*first, *second);
  }

  void add_files(const std::vector<std::string>& files) {
    for (const std::string& bytes : files) {
      pb::FileDescriptorProto file;
      if (!file.ParseFromString(bytes)) throw UsageError("the schema holds a descriptor that cannot be read");
      for (const auto& service : file.service())
        service_names.push_back(file.package() + (file.package().empty() ? "" : ".") + service.name());
      if (file.syntax() == "editions") file_with_editions = printable(file.name());
      given.Add(file);  // It declines a file that it has, as sets that were joined repeat their imports.
    }
  }

  const pb::ServiceDescriptor& find_service(const std::string& name) const {
    if (const pb::ServiceDescriptor* service = pool.FindServiceByName(name)) return *service;
    if (!error.text.empty() && !file_with_editions.empty()) {
      throw UsageError(fmt::format(
          "{} is written with editions, which need a newer protobuf than this build's {}.{}; give a "
          "--protoset made from a copy that says syntax = \"proto3\"",
          file_with_editions, GOOGLE_PROTOBUF_VERSION / 1'000'000, GOOGLE_PROTOBUF_VERSION / 1000 % 1000));
    }
    if (!error.text.empty()) {
      throw UsageError(fmt::format(
          "the schema of {} cannot be used ({}); make a --protoset with protoc's --include_imports", name,
          error.text));
    }
    throw UsageError(
        fmt::format("--call: the schema has no service {}; it has {}", name, listed(service_names)));
  }

  std::vector<std::string> from_json(const pb::Descriptor& type, std::string_view json) const {
    const bool is_array_itself = type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_LISTVALUE ||
                                 type.well_known_type() == pb::Descriptor::WELLKNOWNTYPE_VALUE;
    std::vector<std::string> messages;
    for (const std::string& item : split_json_messages(json, /*split_array=*/!is_array_itself)) {
      const auto status =
          pb::util::JsonToBinaryString(resolver.get(), type_url(type), item, &messages.emplace_back());
      if (status.ok()) continue;
      std::vector<std::string> names;
      names.reserve(static_cast<std::size_t>(type.field_count()));
      for (int i = 0; i < type.field_count(); ++i) names.push_back(type.field(i)->name());
      // libprotobuf quotes the value that it refuses.
      const std::string why = holds_secret(item) ? "a name or a value does not fit"
                                                 : printable(trim(std::string(status.message())));
      throw UsageError(fmt::format("not a {} ({}); its fields are {}", type.full_name(), why, listed(names)));
    }
    return messages;
  }

  std::vector<std::string> service_names;
  std::string file_with_editions;
  FileStore given;
  pb::DescriptorPoolDatabase well_known{*pb::DescriptorPool::generated_pool()};
  pb::MergedDescriptorDatabase all{&given, &well_known};
  FirstError error;
  pb::DescriptorPool pool{&all, &error};
  std::unique_ptr<pb::util::TypeResolver> resolver{
      pb::util::NewTypeResolverForDescriptorPool(kTypeHost, &pool)};
  pb::DynamicMessageFactory factory{&pool};
  const pb::MethodDescriptor* method = nullptr;
  const pb::Message* reply = nullptr;
};

}  // namespace

void Method::require_support() {}

std::unique_ptr<const Method> Method::make(const std::vector<std::string>& files, std::string_view name,
                                           TypeFinder find_type) {
  // libprotobuf would write a line to standard error for each reply that it cannot parse.
  static std::once_flag silenced;
  std::call_once(silenced, [] { pb::SetLogHandler(nullptr); });
  return std::make_unique<Schema>(files, name, std::move(find_type));
}

}  // namespace hello::load::grpc

#else

namespace hello::load::grpc {

void Method::require_support() {
  throw UsageError(
      "this build has no libprotobuf, which --call, --protoset, --body and the --expect_body flags need for "
      "gRPC; build with -DHELLO_WITH_PROTOBUF=ON");
}

std::unique_ptr<const Method> Method::make(const std::vector<std::string>&, std::string_view, TypeFinder) {
  require_support();
  return nullptr;
}

}  // namespace hello::load::grpc

#endif
