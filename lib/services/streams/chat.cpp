// A stand-in for a language model behind OpenAI's chat API. It writes the same words whatever it is asked.

#include <fmt/compile.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <array>
#include <chrono>
#include <iterator>

#include "base/text.hpp"
#include "server/message_stream.hpp"
#include "server/test_route.hpp"

namespace hello::server {
namespace {

using JsonElement = simdjson::simdjson_result<simdjson::dom::element>;

constexpr std::uint64_t kDefaultTokens = 16;
constexpr std::uint64_t kMostTokens = 100'000;
constexpr std::size_t kLongestModelName = 256;
constexpr std::size_t kLargestRequest = 4 * kMiB;
constexpr std::size_t kBytesPerPromptToken = 4;

/// Each is one token.
constexpr std::array<std::string_view, 8> kWords{" Hello", " from", " a",   " model",
                                                 " that",  " says", " the", " same."};

struct ChatRequest {
  std::string quoted_model;
  std::uint64_t prompt_tokens = 0;
  std::uint64_t tokens = kDefaultTokens;
  bool is_streamed = false;
  bool wants_usage = false;
};

bool is_true(const JsonElement& value) {
  bool flag = false;
  return value.get(flag) == simdjson::SUCCESS && flag;
}

ChatRequest read_request(std::string_view body) {
  simdjson::dom::parser parser;
  const JsonElement json = parser.parse(body.data(), body.size());
  if (!json.is_object()) throw UsageError("the body is not a JSON object");
  if (!json["messages"].at(0).is_object())
    throw UsageError("\"messages\" must be a list of one object or more");
  ChatRequest request{.prompt_tokens = body.size() / kBytesPerPromptToken,
                      .is_streamed = is_true(json["stream"]),
                      .wants_usage = is_true(json["stream_options"]["include_usage"])};
  for (const char* name : {"max_tokens", "max_completion_tokens"}) {
    const JsonElement limit = json[name];
    if (limit.error() != simdjson::SUCCESS || limit.is_null()) continue;
    if (limit.get(request.tokens) != simdjson::SUCCESS || request.tokens == 0 || request.tokens > kMostTokens)
      throw UsageError(
          fmt::format("\"{}\" must be a whole number from 1 to {}", name, format_count(kMostTokens)));
  }
  std::string_view model;
  if (json["model"].get(model) != simdjson::SUCCESS) model = "hello";
  if (model.size() > kLongestModelName)
    throw UsageError(fmt::format("\"model\" is over the limit of {} bytes", kLongestModelName));
  append_json_string(request.quoted_model, model);
  return request;
}

/// An open JSON object with the members that every answer has.
std::string opening(const ChatRequest& request, std::string_view object) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return fmt::format(R"({{"id":"chatcmpl-{:x}","object":"{}","created":{},"model":{},)", now.count(), object,
                     std::chrono::floor<std::chrono::seconds>(now).count(), request.quoted_model);
}

std::string usage_member(const ChatRequest& request) {
  return fmt::format(R"("usage":{{"prompt_tokens":{},"completion_tokens":{},"total_tokens":{}}})",
                     request.prompt_tokens, request.tokens, request.prompt_tokens + request.tokens);
}

/// One event for each token. The first also has the role and the last the finish reason, so that every gap
/// between them is the interval.
class TokenEvents final : public MessageSource {
 public:
  explicit TokenEvents(const ChatRequest& request)
      : opening_("data: " + opening(request, "chat.completion.chunk")),
        usage_(request.wants_usage ? usage_member(request) : ""),
        tokens_(request.tokens) {}

  void append(std::uint64_t index, std::string& out) override {
    out += opening_;
    fmt::format_to(
        std::back_inserter(out),
        FMT_COMPILE(
            R"("sequence_number":{},"choices":[{{"index":0,"delta":{{{}"content":"{}"}},"finish_reason":{}}}]}})"),
        index, index == 0 ? R"("role":"assistant",)" : "", kWords[index % kWords.size()],
        index + 1 == tokens_ ? R"("length")" : "null");
    out += "\n\n";
  }

  void finish(http::Exchange& exchange) override {
    if (!usage_.empty()) exchange.write(opening_ + R"("choices":[],)" + usage_ + "}\n\n");
    exchange.write("data: [DONE]\n\n");
    exchange.finish({});
  }

  bool corrupt(std::string& message) override {
    message[message.find('{')] = '[';
    return true;
  }

 private:
  std::string opening_;
  std::string usage_;
  std::uint64_t tokens_;
};

/// Answers when the last token would have been streamed.
void answer_whole(http::Exchange& exchange, const RouteContext& context, const ChatRequest& request) {
  std::string text = opening(request, "chat.completion");
  text += R"("choices":[{"index":0,"message":{"role":"assistant","content":")";
  for (std::uint64_t index = 0; index < request.tokens; ++index) text += kWords[index % kWords.size()];
  text += R"("},"finish_reason":"length"}],)" + usage_member(request) + "}";
  if (!exchange.reserve(text.capacity())) return;
  http::Response& response = exchange.response();
  response.content_type = "application/json";
  response.storage = std::move(text);
  response.body = http::Body(response.storage);
  const Duration writing = context.message_interval * static_cast<std::int64_t>(request.tokens - 1);
  response.delay += std::min(writing, Lag::kLongest);
  context.faults->respond(exchange);
}

void serve_chat(http::Exchange& exchange, const RouteContext& context) {
  // Parsing takes many times a body's size in memory.
  if (exchange.request().body.size() > kLargestRequest)
    return exchange.refuse(413, "a chat request is over the limit of " + format_size(kLargestRequest));
  http::Response& response = exchange.response();
  ChatRequest request;
  try {
    apply_test_query(exchange.request().query, response);
    request = read_request(exchange.request().body);
  } catch (const UsageError& error) {
    return exchange.refuse(400, error.what());
  }
  if (!request.is_streamed) return answer_whole(exchange, context, request);
  response.content_type = "text/event-stream";
  response.headers.add("Cache-Control", "no-cache");
  stream_messages(exchange, context, {request.tokens, context.message_interval},
                  std::make_unique<TokenEvents>(request));
}

}  // namespace

void add_chat_route(Router& router, const RouteContext& context) {
  if (!context.settings.test_routes) return;
  router.add({.path = "/v1/chat/completions",
              .methods = {"POST"},
              .serve = [context](http::Exchange& exchange) { serve_chat(exchange, context); }});
}

}  // namespace hello::server
