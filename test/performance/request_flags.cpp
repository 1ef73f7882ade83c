#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gflags/gflags.h>

#include "run_flags.hpp"

namespace {

const char* workload_help() {
  const auto names = hello::load::workload_names();
  static const std::string kHelp = fmt::format(
      "{} or {}. Default: echo; websocket for ws://; request for another URL without --payload_size.",
      fmt::join(names.begin(), names.end() - 1, ", "), names.back());
  return kHelp.c_str();
}

}  // namespace

DEFINE_string(workload, "", workload_help());
DEFINE_string(scenario, "", "JSON file of steps to send and check, in place of a workload.");
DEFINE_string(script, "", "wrk's Lua script that says what to send, in place of a workload.");
DEFINE_string(script_argument, "", "An argument for the script's init. So is each word after the URL.");
DEFINE_string(targets, "", "File of URLs or paths, or of vegeta's targets, to send in turn.");
DEFINE_string(payload_size, "",
              "Size of each generated body, up to 16MiB. Default: 2000; for publish, one small event.");
DEFINE_string(encoding, "auto", "For publish: json, xml or cbor. auto asks /capabilities.");
DEFINE_string(call, "", "The gRPC method, like package.Service/Method. Default for grpc: hello.Echo/Echo.");
DEFINE_string(protoset, "", "For grpc: a descriptor set from protoc. Default: ask the server's reflection.");
DEFINE_string(method, "", "Default: GET, or POST with a body.");
DEFINE_string(
    header, "",
    "'Name: value'. 'User-Agent:' sends none; 'Transfer-Encoding: chunked' sends bodies in chunks.");
DEFINE_string(user, "", "NAME:PASSWORD, for Basic authentication.");
DEFINE_string(body, "", "The request's body.");
DEFINE_string(body_file, "", "File to send, unchanged, as the body. - is standard input.");
DEFINE_string(expect_status, "2xx", "The valid statuses, like 200, 2xx or 200,404.");
DEFINE_string(expect_body_contains, "", "Text that a valid body holds.");
DEFINE_string(expect_body_file, "", "File that a valid body equals, byte for byte.");
DEFINE_string(expect_messages, "", "How many messages a valid stream has. Default: one or more.");
DEFINE_string(model, "", "For chat: the model to ask for. Default: none is named.");
DEFINE_string(prompts, "",
              "For chat: a file of prompts, one to a line, as text or JSON. Default: made up anew.");
DEFINE_string(max_tokens, "128", "For chat: the most tokens in each answer.");

namespace hello::performance {

FlagGroup request_flag_group() {
  return {"Requests and checks",
          {"workload",
           "scenario",
           "targets",
           "script",
           "script_argument",
           "payload_size",
           "encoding",
           "method",
           "header",
           "user",
           "body",
           "body_file",
           "expect_status",
           "expect_body_contains",
           "expect_body_file",
           "expect_messages",
           "model",
           "prompts",
           "max_tokens",
           "call",
           "protoset"}};
}

void read_request(const CommandLine& command_line, load::Options& options) {
  options.workload = PARSE_IF_GIVEN(workload, load::parse_workload);
  options.scenario = IF_GIVEN(scenario);
  options.targets = IF_GIVEN(targets);
  options.script = IF_GIVEN(script);
  options.script_arguments = command_line.values("script_argument");
  for (std::size_t i = command_line.given("url") ? 0 : 1; i < command_line.operands().size(); ++i)
    options.script_arguments.push_back(command_line.operands()[i]);
  options.payload_size =
      PARSE_IF_GIVEN(payload_size, size_between(load::kPayloadBounds.least, load::kPayloadBounds.most));
  check_overridden_values("encoding", load::parse_encoding);
  options.encoding = IF_GIVEN(encoding);
  options.call = IF_GIVEN(call);
  options.protoset = IF_GIVEN(protoset);
  options.method = PARSE_IF_GIVEN(method, load::parse_method);
  options.headers = command_line.values("header");
  options.user = FLAGS_user;
  options.body = IF_GIVEN(body);
  options.body_file = IF_GIVEN(body_file);
  const auto parse_statuses = [](std::string_view text) { return load::StatusSet(text); };
  options.expect_status = PARSE_IF_GIVEN(expect_status, parse_statuses);
  options.expect_body_contains = IF_GIVEN(expect_body_contains);
  options.expect_body_file = IF_GIVEN(expect_body_file);
  options.expect_messages = PARSE_IF_GIVEN(expect_messages, count_within(load::kRequestBounds));
  options.model = IF_GIVEN(model);
  options.prompts = IF_GIVEN(prompts);
  options.max_tokens = PARSE_IF_GIVEN(max_tokens, parse_count);
}

}  // namespace hello::performance
