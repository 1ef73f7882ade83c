// The methods of a user.

#include <fmt/format.h>
#include <cmath>

#include "base/text.hpp"
#include "engine/session.hpp"
#include "workloads/journey/binding.hpp"

namespace hello::load::journey {
namespace {

using Sending = Player::Sending;

constexpr std::size_t kMostAtOnce = 1000;

/// Given the methods that are written in C, it adds the rest, and returns the metatable of a user.
constexpr const char* kUserType = R"lua(
  local methods, cookies = ...
  local start, stop = methods.start_clock, methods.stop_clock
  methods.start_clock, methods.stop_clock = nil, nil
  local function finish(user, clock, ...)
    stop(user, clock)
    return ...
  end
  function methods.timed(user, name, work, ...)
    local clock = start(user, name, work)
    return finish(user, clock, work(...))
  end
  methods.cookies = setmetatable({}, {__index = cookies.get, __newindex = cookies.set})
  return {
    __index = methods,
    __newindex = function(user, name, value)
      if name ~= "cookies" then return rawset(user, name, value) end
      cookies.clear()
      for each, text in pairs(value or {}) do methods.cookies[each] = text end
    end,
  }
)lua";

Player& self(lua_State* lua, const JourneyThread& thread) {
  if (lua_getmetatable(lua, 1) == 0) throw UsageError(R"(call it with a colon, like user:send{path = "/"})");
  lua_pop(lua, 1);
  return current_player(thread);
}

template <Kind What, Sending How = Sending::kOne>
int send_step(lua_State* lua, JourneyThread& thread) {
  Player& player = self(lua, thread);
  player.check_may_wait(lua);
  lua_settop(lua, 2);
  player.add_order(lua, 2, What);
  return player.send(lua, How);
}

int send_all(lua_State* lua, JourneyThread& thread) {
  Player& player = self(lua, thread);
  player.check_may_wait(lua);
  const char* usage = R"(all takes a list of up to 1,000 steps, like {{path = "/a"}, {path = "/b"}})";
  require(lua_istable(lua, 2), usage);
  lua_settop(lua, 2);
  std::size_t size = 0;
  for (lua_pushnil(lua); lua_next(lua, 2) != 0; lua_pop(lua, 1)) ++size;
  require(size == lua_objlen(lua, 2) && size <= kMostAtOnce, usage);
  for (int i = 1; i <= static_cast<int>(size); ++i, lua_pop(lua, 1)) {
    lua_rawgeti(lua, 2, i);
    player.add_order(lua, 3, Kind::kRequest);
  }
  if (size > 0) return player.send(lua, Sending::kAll);
  lua_newtable(lua);
  return 1;
}

int make_check(lua_State* lua, JourneyThread& thread) {
  Player& player = self(lua, thread);
  // With its arguments swapped, a check could never fail.
  if (lua_type(lua, 2) != LUA_TSTRING || lua_gettop(lua) < 3 || lua_isfunction(lua, 3))
    throw UsageError(R"(check takes a name and whether it holds, like user:check("has items", #items > 0))");
  const std::string_view name = lua::text_at(lua, 2);
  player.note_check(name);
  if (lua_toboolean(lua, 3) != 0) {
    lua_settop(lua, 3);
    return 1;
  }
  const std::string_view detail =
      lua_isstring(lua, 4) != 0 ? lua::text_at(lua, 4) : "a check that did not hold";
  throw Rejection{{"check", {std::string(name.substr(0, 200)), std::string(detail.substr(0, 1000))}}};
}

Duration seconds_argument(lua_State* lua, int index) {
  const double seconds = lua_tonumber(lua, index);
  if (lua_type(lua, index) != LUA_TNUMBER || !(seconds >= 0 && seconds <= stats::kLongestSeconds))
    throw UsageError("a time is a number of seconds, from 0 to a year");
  return from_seconds(seconds);
}

template <bool IsThinking>
int take_pause(lua_State* lua, JourneyThread& thread) {
  using namespace std::chrono_literals;
  Player& player = self(lua, thread);
  player.check_may_wait(lua);
  const Duration number = lua_type(lua, 2) == LUA_TSTRING ? 0s : seconds_argument(lua, 2);
  const scenario::ThinkTime time = lua_type(lua, 2) == LUA_TSTRING
                                       ? scenario::parse_think_time(lua::text_at(lua, 2))
                                       : scenario::ThinkTime{number, number, true};
  if (time.is_bare && time.most >= std::max<Duration>(100s, thread.journey.duration.value_or(0s))) {
    throw UsageError(
        fmt::format(R"(this pause has no unit, and is longer than the run; write "{0}ms" or "{0}s")",
                    to_seconds(time.most)));
  }
  return player.pause(lua, {time.draw(thread.random), IsThinking});
}

std::string_view figure_argument(lua_State* lua) {
  return text_or_refuse(lua, 2, "a figure's name is a string");
}

int start_clock(lua_State* lua, JourneyThread& thread) {
  Player& player = self(lua, thread);
  require(lua_isfunction(lua, 3),
          R"(timed takes a name and a function, like user:timed("checkout", function() ... end))");
  lua::push(lua, static_cast<double>(player.start_clock(figure_argument(lua))));
  return 1;
}

int stop_clock(lua_State* lua, JourneyThread& thread) {
  self(lua, thread).stop_clock(static_cast<std::size_t>(lua_tointeger(lua, 2)));
  return 0;
}

int record_time(lua_State* lua, JourneyThread& thread) {
  self(lua, thread).record(figure_argument(lua), seconds_argument(lua, 3));
  return 0;
}

int add_to_count(lua_State* lua, JourneyThread& thread) {
  Player& player = self(lua, thread);
  const double amount = lua_isnone(lua, 3) ? 1 : lua_type(lua, 3) == LUA_TNUMBER ? lua_tonumber(lua, 3) : -1;
  if (!(amount >= 0 && amount <= 1e12) || std::trunc(amount) != amount)
    throw UsageError("count adds a whole number that is not negative");
  player.count(figure_argument(lua), static_cast<std::uint64_t>(amount));
  return 0;
}

int get_cookie(lua_State* lua, JourneyThread& thread) {
  const Player& player = current_player(thread);
  const auto value = player.cookies.find(text_or_refuse(lua, 2, "a cookie's name is a string"),
                                         player.session().loop().now());
  value ? lua::push(lua, *value) : lua_pushnil(lua);
  return 1;
}

int set_cookie(lua_State* lua, JourneyThread& thread) {
  Player& player = current_player(thread);
  const std::string_view name = text_or_refuse(lua, 2, "a cookie's name is a string");
  require(http::is_token(name), "write a cookie's name without spaces, = or ;");
  player.cookies.erase(name);
  if (lua_isnil(lua, 3)) return 0;
  const std::string_view value = text_or_refuse(lua, 3, "a cookie's value is a string");
  if (const std::string_view why = why_unsafe(value, scenario::Place::kCookie); !why.empty())
    throw Rejection{{"capture", {"a value that can be a cookie", "one that cannot: " + std::string(why)}}};
  const Origins& origins = thread.journey.basis.origins;
  const std::string host = http::parse_url(origins.host_header(0)).host;
  player.cookies.store(fmt::format("{}={}; Path=/", name, value), {host, "/", origins[0].tls},
                       player.session().loop().now());
  return 0;
}

int clear_cookies(lua_State* /*lua*/, JourneyThread& thread) {
  current_player(thread).cookies = {};
  return 0;
}

}  // namespace

void add_users(JourneyThread& thread) {
  lua_State* const lua = thread.lua();
  luaL_loadbuffer(lua, kUserType, std::string_view(kUserType).size(), "=user");
  lua_newtable(lua);
  lua::set_functions(lua, &thread,
                     {{"send", bound<send_step<Kind::kRequest>>},
                      {"try", bound<send_step<Kind::kRequest, Sending::kTrying>>},
                      {"all", bound<send_all>},
                      {"call", bound<send_step<Kind::kCall>>},
                      {"chat", bound<send_step<Kind::kChat>>},
                      {"events", bound<send_step<Kind::kEvents>>},
                      {"websocket", bound<send_step<Kind::kWebSocket>>},
                      {"check", bound<make_check>},
                      {"think", bound<take_pause<true>>},
                      {"wait", bound<take_pause<false>>},
                      {"start_clock", bound<start_clock>},
                      {"stop_clock", bound<stop_clock>},
                      {"record", bound<record_time>},
                      {"count", bound<add_to_count>}});
  lua_newtable(lua);
  lua::set_functions(
      lua, &thread,
      {{"get", bound<get_cookie>}, {"set", bound<set_cookie>}, {"clear", bound<clear_cookies>}});
  lua_call(lua, 2, 1);
  thread.user_type = luaL_ref(lua, LUA_REGISTRYINDEX);
}

}  // namespace hello::load::journey
