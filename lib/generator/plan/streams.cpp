// What only the workloads with streamed responses take.

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "generator/plan/parts.hpp"
#include "workloads/chat/chat_bodies.hpp"

namespace hello::load {
namespace {

constexpr Bounds kTokenBounds{1, 10'000'000};

std::string_view path_of(const http::Url& url) {
  return std::string_view(url.target).substr(0, url.target.find('?'));
}

/// Whether a URL has a path as it was typed, if only `/`.
bool spells_out_path(std::string_view url) {
  url = take_until(url, '?');
  const std::size_t scheme_end = url.find("://");
  return url.find('/', scheme_end == std::string_view::npos ? 0 : scheme_end + 3) != std::string_view::npos;
}

void set_path(std::string_view path, Plan& plan, InputDigest& digest) {
  http::Url& url = plan.client.url;
  url.target = std::string(path) + url.target.substr(path_of(url).size());
  plan.config["url"] = digest.show("url", url.text(), 2000);
}

void plan_chat(const Options& options, Plan& plan, InputDigest& digest) {
  // OpenAI's clients are given a base URL, so users have that at hand.
  std::string path(path_of(plan.client.url));
  if (path.ends_with('/')) path.pop_back();
  if (path.empty()) path = "/v1";
  if (path.ends_with("/v1")) set_path(path += "/chat/completions", plan, digest);

  ChatBodies::Settings settings{
      .takes_plain_prompt = path.ends_with("/completions") && !path.ends_with("/chat/completions"),
      .model = options.model,
      .body = plan.workload.body};
  if (options.model) {
    require(!options.model->empty(), "--model is empty; leave it out to name no model");
    plan.config["model"] = digest.show("model", *options.model);
  }
  if (options.max_tokens) {
    settings.max_tokens = within(kTokenBounds, "max_tokens", *options.max_tokens);
    plan.config["max_tokens"] = static_cast<std::int64_t>(*settings.max_tokens);
  }
  if (options.prompts) {
    settings.prompts = for_flag("prompts", [&] { return read_text_file(*options.prompts); });
    plan.config["prompts"] = printable(options.prompts->substr(options.prompts->rfind('/') + 1));
    digest.add("prompts", *settings.prompts);
  }
  plan.workload.chat_bodies = std::make_shared<ChatBodies>(settings);
}

}  // namespace

void plan_streams(const Options& options, Plan& plan, InputDigest& digest) {
  WorkloadSettings& workload = plan.workload;
  const bool is_chat = workload.name == "chat";
  const bool is_event_stream = is_chat || workload.name == "events";
  if (options.expect_messages) {
    require(is_event_stream || workload.name == "grpc",
            "--expect_messages needs --workload=events, chat or grpc");
    workload.expected_messages = within(kRequestBounds, "expect_messages", *options.expect_messages);
    plan.config["expect_messages"] = static_cast<std::int64_t>(*workload.expected_messages);
  }
  require(is_chat || !options.model, "--model needs --workload=chat");
  require(is_chat || !options.prompts, "--prompts needs --workload=chat");
  require(is_chat || !options.max_tokens, "--max_tokens needs --workload=chat");
  if (!is_event_stream) return;

  forbid_together(options.payload_size.has_value(), "payload_size", "workload=" + workload.name,
                  "the server decides the size of its events");
  require(options.in_flight == 1 || plan.client.http2,
          fmt::format("--in_flight with --workload={} needs --http2: over HTTP/1.1 a stream holds up those "
                      "behind it, so use more connections",
                      workload.name));
  if (is_chat) return plan_chat(options, plan, digest);
  if (!options.url || !spells_out_path(*options.url)) set_path("/events", plan, digest);
}

}  // namespace hello::load
