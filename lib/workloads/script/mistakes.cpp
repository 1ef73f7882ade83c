#include "workloads/script/mistakes.hpp"

#include <fmt/format.h>

#include <map>

#include "base/text.hpp"
#include "workloads/lua/lua_stack.hpp"

namespace hello::load::script {
namespace {

using Names = std::vector<std::string_view>;

const Names kCallbacks = {"setup", "init", "delay", "request", "response", "done"};
const Names kRequestMembers = {"method", "path", "headers", "body"};
const Names kOtherMembers = {"scheme", "host", "port", "addrs", "thread", "shard"};
const Names kOwnFunctions = {"format", "lookup",  "connect", "resolve", "setup",
                             "init",   "request", "time_us", "step",    "fail"};

/// The name of the chunk that defines the function `table[name]`, or empty if that is no function.
std::string source_of(lua_State* lua, int table, std::string_view name) {
  if (push_member(lua, table, name) != LUA_TFUNCTION) {
    lua_pop(lua, 1);
    return {};
  }
  lua_Debug definition{};
  lua_getinfo(lua, ">S", &definition);
  return definition.source;
}

/// Such a script decides for itself what becomes of the arguments and of `wrk.request`.
bool replaces_wrk_init(WrkState& state) {
  return source_of(state.lua(), WrkState::kWrk, "init") != "=wrk";
}

/// The Lua type of each member that has a name.
std::map<std::string, int> members_of(lua_State* lua, int table) {
  std::map<std::string, int> members;
  for (lua_pushnil(lua); lua_next(lua, table) != 0; lua_pop(lua, 1)) {
    if (lua_type(lua, -2) == LUA_TSTRING) members.emplace(text_at(lua, -2), lua_type(lua, -1));
  }
  return members;
}

/// The callback that a function with a name like `onResponse` or `reqest` was meant to be, or empty.
std::string_view intended_callback(std::string_view name) {
  std::string word = to_lower(name);
  for (const std::string_view prefix : {"on", "handle", "wrk", "_"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  return is_among(kCallbacks, word) ? *std::ranges::find(kCallbacks, word) : closest_match(word, kCallbacks);
}

void warn_never_called(Script& script, const std::string& function, std::string_view callback) {
  script.warn(
      "script_never_called",
      fmt::format(
          "The script's {} is never called{}.", printable(function),
          callback.empty() ? "" : fmt::format("; the callback is a global function named {}", callback)));
}

void check_functions(WrkState& state) {
  Script& script = state.script();
  for (const auto& [name, type] : members_of(state.lua(), LUA_GLOBALSINDEX)) {
    if (source_of(state.lua(), LUA_GLOBALSINDEX, name) != "@" + script.source.file) continue;
    const std::string_view callback = intended_callback(name);
    if (!callback.empty() && !state.defines(callback) && !script.usage.reads(name))
      warn_never_called(script, name, callback);
  }
  for (const std::string& name : script.usage.uncalled_locals()) {
    if (is_among(kCallbacks, name) && !state.defines(name) && !script.usage.reads(name))
      warn_never_called(script, "local function " + name, name);
  }
}

void check_wrk_members(WrkState& state) {
  for (const auto& [name, type] : members_of(state.lua(), WrkState::kWrk)) {
    if (is_among(kOwnFunctions, name) || is_among(kRequestMembers, name) || is_among(kOtherMembers, name) ||
        state.script().usage.reads("." + name))
      continue;
    if (type == LUA_TFUNCTION) {
      warn_never_called(state.script(), "wrk." + name, intended_callback(name));
    } else {
      state.script().warn("script_unused_setting",
                          fmt::format("The script sets wrk.{}, which nothing reads; a request is made of "
                                      "wrk.method, wrk.path, wrk.headers and wrk.body.",
                                      printable(name)));
    }
  }
}

void check_destination(WrkState& state) {
  const http::Url& url = state.script().target.settings.url;
  const std::map<std::string_view, std::string> parts = {
      {"scheme", url.tls ? "https" : "http"}, {"host", url.host}, {"port", std::to_string(url.port)}};
  for (const auto& [name, value] : parts) {
    if (push_member(state.lua(), WrkState::kWrk, name) != LUA_TNIL && text_at(state.lua(), -1) != value) {
      state.script().warn(
          "script_other_origin",
          fmt::format("The script changes wrk.{}, but its requests still go to {}.", name, url.authority()));
    }
    lua_pop(state.lua(), 1);
  }
}

}  // namespace

void warn_of_replaced_request(WrkState& state) {
  const bool is_defined = push_member(state.lua(), WrkState::kWrk, "request") == LUA_TFUNCTION;
  lua_pop(state.lua(), 1);
  if (is_defined && !replaces_wrk_init(state)) warn_never_called(state.script(), "wrk.request", "request");
}

void warn_of_unused_definitions(WrkState& state) {
  check_functions(state);
  check_wrk_members(state);
  check_destination(state);
  if (!state.script().settings.arguments.empty() && !state.defines("init") && !replaces_wrk_init(state)) {
    state.script().warn(
        "script_unused_arguments",
        "The words after the URL are the script's arguments, but it has no init() to read them.");
  }
}

void RequestMistakes::warn_of_lost_headers(const RawRequest& request) {
  is_first_ = false;
  const http::Headers& given = script_.settings.basis.headers;
  const http::Headers sent = fields_of(request);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (sent.find(given[i].name)) continue;
    script_.warn(
        "script_lost_header",
        fmt::format("The script's first request lacks the {} header of the command line. A table given "
                    "to wrk.format replaces wrk.headers.",
                    given[i].name));
  }
}

void RequestMistakes::check_method(const RawRequest& request) {
  if (request.method != "GET" && request.method != "HEAD") return;
  warned_of_body_ = true;
  script_.warn("script_body_on_get",
               fmt::format("The script sends a body with {}, which most servers ignore; to post it, set "
                           "wrk.method = \"POST\".",
                           request.method));
}

void RequestMistakes::warn_of_missing_host() {
  warned_of_host_ = true;
  if (!script_.settings.sends_raw_bytes) return;
  script_.warn("script_without_host",
               "The script sends a request without a Host header, which most servers refuse. wrk.format adds "
               "one only from init() on, not at the top level.");
}

void RequestMistakes::check_origin(std::string_view origin) {
  if (origin.empty() || origin == own_origin_) return;
  const std::string target = script_.target.settings.url.authority();
  const std::string_view authority = origin.substr(origin.find_last_of("/@") + 1);
  if (iequals(authority, target)) {
    own_origin_ = origin;
    return;
  }
  warned_of_origin_ = true;
  script_.warn("script_other_origin", fmt::format("The script's requests name {}, but they are sent to {}.",
                                                  printable(authority), target));
}

}  // namespace hello::load::script
