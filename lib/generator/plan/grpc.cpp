// What only the grpc workload takes: the method to call, and its schema.

#include <fmt/format.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "generator/plan/parts.hpp"
#include "grpc/services.hpp"
#include "workloads/grpc/calls.hpp"

namespace hello::load {
namespace {

/// `package.Service/Method`, from the same with a dot in place of the slash, or with a slash in front.
std::string parse_call(std::string_view text) {
  std::string name(trim(text));
  if (name.starts_with('/') || name.starts_with('.')) name.erase(0, 1);
  const std::size_t last = name.find_last_of("./");
  const auto is_name_character = [](char c) {
    return c == '_' || c == '.' || (c >= '0' && c <= '9') || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
  };
  if (last != std::string::npos) name[last] = '.';
  require(last != std::string::npos && last > 0 && last + 1 < name.size() &&
              std::ranges::all_of(name, is_name_character),
          fmt::format("'{}' is not a method; write it like package.Service/Method", printable(text)));
  name[last] = '/';
  return name;
}

/// Takes the method out of the URL if --call does not name it. What is left of the path is a prefix.
std::string method_of(const Options& options, http::Url& url) {
  const std::size_t query = std::min(url.target.find('?'), url.target.size());
  const std::string path = url.target.substr(0, query);
  std::string method = options.call  ? for_flag("call", [&] { return parse_call(*options.call); })
                       : path == "/" ? parse_call(http::grpc::echo::kEchoPath)
                                     : parse_call(path);
  if (path.ends_with('/' + method)) {
    url.target.erase(query - method.size(), method.size());
  } else if (!options.call) {
    url.target.replace(0, query, "/");
  }
  return method;
}

}  // namespace

void plan_grpc(const Options& options, Plan& plan, InputDigest& digest) {
  WorkloadSettings& workload = plan.workload;
  if (workload.name != "grpc") {
    require(!options.call, "--call needs --workload=grpc");
    require(!options.protoset, "--protoset needs --workload=grpc");
    return;
  }
  require(workload.method.empty() || workload.method == "POST",
          "--method is HTTP's, which for gRPC is always POST; name a gRPC method with --call");
  plan.client.http2 = true;
  plan.config["http2"] = true;
  workload.grpc_method = method_of(options, plan.client.url);
  plan.config["call"] = workload.grpc_method;
  if (!options.protoset) return;
  workload.protoset = for_flag("protoset", [&] { return read_file(*options.protoset); });
  plan.config["protoset"] = printable(*options.protoset);
  digest.add("protoset", *workload.protoset);
  // A study thus finds a mistake in the method or the messages before any run.
  grpc::make_calls(workload, plan.client.url, grpc::files_of_protoset(*workload.protoset));
}

}  // namespace hello::load
