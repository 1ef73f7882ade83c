// WebSockets and streams of events as a journey sees them.

#include <fmt/format.h>

#include "base/text.hpp"
#include "workloads/journey/binding.hpp"
#include "workloads/journey/feed.hpp"

namespace hello::load::journey {
namespace {

/// Null if it has been closed.
Feed* feed_argument(lua_State* lua, const JourneyThread& thread, const char* type) {
  const auto* handle = static_cast<const Feed::Handle*>(luaL_testudata(lua, 1, type));
  if (handle == nullptr) throw UsageError("call it with a colon, like socket:send(text)");
  return current_player(thread).find_feed(handle->serial);
}

[[noreturn]] void refuse_closed(const Player& player) {
  if (player.was_stopped())
    throw Rejection{{"closed", {"an open connection", "one that the end of the run closed"}}};
  throw UsageError(
      "this has been closed; what a round opens is closed when that round ends, so open it in setup to keep "
      "it");
}

int socket_send(lua_State* lua, JourneyThread& thread) {
  Feed* feed = feed_argument(lua, thread, Feed::kWebSocketType);
  const std::string_view text =
      text_or_refuse(lua, 2, "send takes a string, such as one from hello.json.encode");
  // A teardown's goodbye is no fault on a socket that the end of the run has closed.
  if (feed == nullptr && thread.player->was_stopped()) return 0;
  if (feed == nullptr) refuse_closed(*thread.player);
  feed->send(text);
  thread.player->note_message_sent();
  return 0;
}

int socket_receive(lua_State* lua, JourneyThread& thread) {
  Feed* feed = feed_argument(lua, thread, Feed::kWebSocketType);
  thread.player->check_may_wait(lua);
  if (feed == nullptr) refuse_closed(*thread.player);
  std::string name;
  int filter = LUA_REFNIL;
  if (!lua_isnoneornil(lua, 2)) {
    require(lua_istable(lua, 2),
            R"(receive takes a table, like {name = "reply", where = function(message) ... end})");
    for (lua_pushnil(lua); lua_next(lua, 2) != 0; lua_pop(lua, 1)) {
      const std::string_view member = lua_type(lua, -2) == LUA_TSTRING ? lua::text_at(lua, -2) : "";
      if (member == "name") {
        name = printable(text_or_refuse(lua, -1, "a name is a string"), 80);
      } else if (member != "where") {
        throw UsageError(
            fmt::format("receive has no member '{}'; {}", member, json::suggest(member, {"name", "where"})));
      } else {
        require(lua_isfunction(lua, -1), "where is a function of a message");
        lua_pushvalue(lua, -1);
        filter = luaL_ref(lua, LUA_REGISTRYINDEX);
      }
    }
  }
  if (name.empty()) name = name_by_line(lua, thread.journey.source.file);
  return thread.player->listen(lua, *feed, std::move(name), filter);
}

int next_event(lua_State* lua, JourneyThread& thread) {
  Feed* feed = feed_argument(lua, thread, Feed::kEventsType);
  thread.player->check_may_wait(lua);
  if (feed == nullptr) refuse_closed(*thread.player);
  return feed->push_at_once(lua) ? 1 : thread.player->listen(lua, *feed, "", LUA_REFNIL);
}

template <const char* const& Type>
int close_feed(lua_State* lua, JourneyThread& thread) {
  if (Feed* feed = feed_argument(lua, thread, Type)) thread.player->close(*feed);
  return 0;
}

int event_json(lua_State* lua, JourneyThread& /*thread*/) {
  require(lua_istable(lua, 1), "call it with a colon, like event:json()");
  lua_settop(lua, 2);
  lua::push_member(lua, 1, "data");
  return push_json_of(lua, lua::text_at(lua, -1), 2);
}

}  // namespace

void add_feeds(JourneyThread& thread) {
  push_type(thread, Feed::kWebSocketType,
            {{"send", bound<socket_send>},
             {"receive", bound<socket_receive>},
             {"close", bound<close_feed<Feed::kWebSocketType>>}});
  push_type(thread, "hello.event", {{"json", bound<event_json>}});
  push_type(thread, Feed::kEventsType, {{"close", bound<close_feed<Feed::kEventsType>>}});
  lua::set_functions(thread.lua(), &thread, {{"__call", bound<next_event>}});
}

}  // namespace hello::load::journey
