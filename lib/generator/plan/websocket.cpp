// How a run of the websocket workload opens its connections, and frames and pairs its messages.

#include <fmt/format.h>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "generator/plan/parts.hpp"
#include "ws/client_settings.hpp"

namespace hello::load {
namespace {

namespace ws = http::ws;

void check_unused(const Options& options, const Plan& plan) {
  require(!plan.client.url.websocket,
          fmt::format("a ws:// or wss:// URL is for --workload=websocket; for {}, write http:// or https://",
                      plan.workload.name));
  const auto forbid = [](std::string_view flag, const auto& option) {
    require(!option, fmt::format("--{} needs a ws:// or wss:// URL, or --workload=websocket", flag));
  };
  forbid("message_type", options.message_type);
  forbid("fragment_size", options.fragment_size);
  forbid("ignore_messages", options.ignore_messages);
}

void check_options(const Options& options, const WorkloadSettings& workload) {
  const auto forbid = [](std::string_view flag, bool given, std::string_view why) {
    require(!given, fmt::format("--{} does not go with a WebSocket: {}", flag, why));
  };
  forbid("http2", options.http2, "it is opened over HTTP/1.1");
  forbid("method", !workload.method.empty() && workload.method != "GET", "it is opened with GET");
  forbid("resend", options.resend, "nothing says whether a message is safe to send twice");
  forbid("cookies", options.cookies, "give them in a Cookie header");
  forbid("follow_redirects", options.follow_redirects, "give the URL that the redirect leads to");
  forbid("compressed", options.compressed, "no extension is supported");
  forbid("expect_status", options.expect_status && !options.expect_status->contains(101),
         "its handshake must get 101, and messages have no status");
  forbid_together(workload.body && workload.payload_size, "payload_size", "body",
                  "a message is either generated and echoed, or given");
  require(workload.body || (!workload.expected_body && workload.expected_text.empty()),
          "--expect_body_contains and --expect_body_file check the reply to --body or --body_file; without "
          "those, each message must come back unchanged");
}

http::ClientRequest handshake_request(const Plan& plan) {
  http::ClientRequest request = base_request(plan.workload, plan.client.url, "GET", "");
  require(!request.headers.find("Sec-WebSocket-Extensions"),
          "--header: leave out Sec-WebSocket-Extensions: no extension is supported, compression included");
  // A command that was copied from a browser has these. The client writes its own.
  const http::Headers given = std::exchange(request.headers, {});
  for (std::size_t i = 0; i < given.size(); ++i) {
    const std::string name = to_lower(given[i].name);
    if (name != "upgrade" && name != "connection" && name != "sec-websocket-key" &&
        name != "sec-websocket-version") {
      request.headers.add(given[i].name, given[i].value);
    }
  }
  return request;
}

ws::Opcode message_type(const Options& options, const WorkloadSettings& workload) {
  const bool has_text_body = workload.body && is_utf8(*workload.body);
  const bool is_text = options.message_type
                           ? for_flag("message_type", [&] { return is_text_type(*options.message_type); })
                           : has_text_body;
  require(!is_text || !workload.body || has_text_body, "--message_type=text needs a body in UTF-8");
  return is_text ? ws::Opcode::kText : ws::Opcode::kBinary;
}

}  // namespace

bool is_text_type(std::string_view text) {
  return parse_choice(text, {"text", "binary"}) == 0;
}

void plan_websocket(const Options& options, Plan& plan, InputDigest& digest) {
  const WorkloadSettings& workload = plan.workload;
  if (workload.name != "websocket") return check_unused(options, plan);
  check_options(options, workload);
  http::Url& url = plan.client.url;
  url.websocket = true;
  if (!options.url) url.target = "/ws";
  plan.config["url"] = digest.show("url", url.text(), 2000);
  plan.config["expect_status"] = std::string("101");

  const auto settings = std::make_shared<ws::ClientSettings>();
  settings->handshake = handshake_request(plan);
  settings->pairing =
      workload.body ? ws::ClientSettings::Pairing::kOrder : ws::ClientSettings::Pairing::kEcho;
  settings->message_type = message_type(options, workload);
  plan.config["message_type"] = std::string(settings->message_type == ws::Opcode::kText ? "text" : "binary");
  if (workload.expected_body)
    settings->largest_reply =
        std::max<std::uint64_t>(settings->largest_reply, workload.expected_body->size());
  if (options.fragment_size) {
    settings->fragment_size = within(kFragmentBounds, "fragment_size", *options.fragment_size);
    plan.config["fragment_size"] = static_cast<std::int64_t>(settings->fragment_size);
  }
  if (options.ignore_messages) {
    const auto pattern = for_flag("ignore_messages", [&] { return Regex(*options.ignore_messages); });
    settings->is_ignored = [pattern](std::string_view message) { return pattern.occurs_in(message); };
    plan.config["ignore_messages"] = digest.show("ignore_messages", *options.ignore_messages);
  }
  plan.client.websocket = settings;
}

}  // namespace hello::load
