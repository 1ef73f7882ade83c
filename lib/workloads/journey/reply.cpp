// A response as a journey sees it.

#include <fmt/format.h>
#include <cstring>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "workloads/journey/binding.hpp"
#include "workloads/journey/lua_json.hpp"

namespace hello::load::journey {
namespace {

constexpr const char* kReplyType = "hello.reply";
constexpr std::size_t kMostPatterns = 1000;

/// Its target, header lines and body follow it in the same block, so that a reply takes one allocation.
struct Reply {
  std::string_view part(std::size_t start, std::size_t length) const {
    return {reinterpret_cast<const char*>(this + 1) + start, length};
  }
  std::string_view target() const { return part(0, target_size); }
  std::string_view header_lines() const { return part(target_size, headers_size); }
  std::string_view body() const {
    if (size <= scenario::kMaxInspectedBody) return part(target_size + headers_size, size);
    throw Rejection{
        {"capture", {"a body within the limit of 1 MiB for a journey to read", format_size(size)}}};
  }

  std::uint64_t size;
  std::size_t origin;
  std::size_t target_size;
  std::size_t headers_size;
  int status;
};

const Reply& reply_argument(lua_State* lua, const JourneyThread& thread) {
  lua_rawgeti(lua, LUA_REGISTRYINDEX, thread.reply_type);
  if (lua_getmetatable(lua, 1) == 0 || lua_rawequal(lua, -1, -2) == 0)
    throw UsageError("call it with a colon, like reply:json()");
  lua_pop(lua, 2);
  return *static_cast<const Reply*>(lua_touserdata(lua, 1));
}

int reply_json(lua_State* lua, JourneyThread& thread) {
  thread.checks_bodies = true;
  return push_json_of(lua, reply_argument(lua, thread).body(), 2);
}

int reply_match(lua_State* lua, JourneyThread& thread) {
  thread_local std::unordered_map<std::string, Regex> patterns;
  const std::string_view body = reply_argument(lua, thread).body();
  const std::string text(text_or_refuse(lua, 2, "match takes a regular expression"));
  if (patterns.size() == kMostPatterns) patterns.clear();
  const Regex& pattern = patterns.try_emplace(text, text).first->second;
  require(pattern.group_count() <= 1, "give one group to match; write the others as (?:...)");
  const std::optional<std::string_view> found = pattern.extract(body);
  found ? lua::push(lua, *found) : lua_pushnil(lua);
  return 1;
}

int text_json(lua_State* lua, JourneyThread& /*thread*/) {
  return push_json_of(lua, text_or_refuse(lua, 1, "json reads a string"), 2);
}

int header_in_any_case(lua_State* lua) {
  lua::push_member(lua, 1, to_lower(lua::text_argument(lua, 2)));
  return 1;
}

void push_headers(lua_State* lua, std::string_view lines) {
  lua_newtable(lua);
  const int table = lua_gettop(lua);
  while (!lines.empty()) {
    std::string_view line = take_until(lines, '\n');
    const std::string name = to_lower(take_until(line, ':'));
    const bool is_repeated = lua::push_member(lua, table, name) != LUA_TNIL;
    const std::string value =
        is_repeated ? fmt::format("{}, {}", lua::text_at(lua, -1), trim(line)) : std::string(trim(line));
    lua_pop(lua, 1);
    lua::set_member(lua, name, value);
  }
  luaL_setmetatable(lua, "hello.headers");
}

int reply_member(lua_State* lua, JourneyThread& thread) {
  const auto& reply = *static_cast<const Reply*>(lua_touserdata(lua, 1));
  const std::string_view name = lua::text_at(lua, 2);
  if (name == "status") {
    lua_pushinteger(lua, reply.status);
  } else if (name == "body" || name == "text") {
    lua::push(lua, reply.body());
  } else if (name == "json" || name == "match") {
    lua_rawgeti(lua, LUA_REGISTRYINDEX, thread.reply_type);
    lua_rawgeti(lua, -1, name == "json" ? 1 : 2);
  } else if (name == "headers") {
    push_headers(lua, reply.header_lines());
  } else if (name == "url") {
    lua::push(lua, origin_text(thread.journey.basis.origins[reply.origin]).append(reply.target()));
  } else if (name == "size") {
    lua::push(lua, static_cast<double>(reply.size));
  } else {
    throw UsageError(
        fmt::format("a reply has no '{}'; {}", printable(name, 40),
                    json::suggest(name, {"status", "headers", "body", "size", "url", "json", "match"})));
  }
  return 1;
}

}  // namespace

int push_json_of(lua_State* lua, std::string_view text, int index) {
  const std::string_view pointer =
      lua_isnoneornil(lua, index) ? "" : text_or_refuse(lua, index, "json takes a pointer");
  if (!pointer.empty() && !pointer.starts_with('/'))
    throw UsageError("write a JSON pointer, like /items/0/id");
  if (push_json(lua, text, pointer)) return 1;
  throw Rejection{
      {"capture", {"JSON", fmt::format("{} '{}'", format_size(text.size()), trim(text.substr(0, 100)))}}};
}

void push_reply(JourneyThread& thread, lua_State* lua, const Origins::Place& place,
                const ResponseCheck& response, const ResponseCheck& content) {
  const std::string_view lines = response.kept_headers().lines();
  const std::string_view body = content.body_size() == content.kept_body().size() ? content.kept_body() : "";
  void* block = lua_newuserdata(lua, sizeof(Reply) + place.target.size() + lines.size() + body.size());
  auto* reply = new (block)
      Reply{content.body_size(), place.origin, place.target.size(), lines.size(), response.status()};
  http::put(http::put(http::put(reinterpret_cast<char*>(reply + 1), place.target), lines), body);
  lua_rawgeti(lua, LUA_REGISTRYINDEX, thread.reply_type);
  lua_setmetatable(lua, -2);
}

void add_replies(JourneyThread& thread) {
  lua_State* const lua = thread.lua();
  luaL_newmetatable(lua, kReplyType);
  lua::set_functions(lua, &thread, {{"__index", bound<reply_member>}});
  lua::set_member(lua, "__metatable", "reply");
  for (int position = 0; const lua_CFunction method : {bound<reply_json>, bound<reply_match>}) {
    lua_pushlightuserdata(lua, &thread);
    lua_pushcclosure(lua, method, 1);
    lua_rawseti(lua, -2, ++position);
  }
  thread.reply_type = luaL_ref(lua, LUA_REGISTRYINDEX);
  luaL_newmetatable(lua, "hello.headers");
  lua::set_functions(lua, nullptr, {{"__index", header_in_any_case}});
  // A WebSocket's message is a string, and reads like a reply.
  lua_getglobal(lua, "string");
  lua::set_functions(lua, &thread, {{"json", bound<text_json>}});
}

}  // namespace hello::load::journey
