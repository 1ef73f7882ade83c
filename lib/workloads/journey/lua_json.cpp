#include "workloads/journey/lua_json.hpp"

#include <fmt/format.h>
#include <simdjson.h>
#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "json/document.hpp"

namespace hello::load::journey {
namespace {

constexpr const char* kArrayMark = "hello.array";
constexpr int kDeepestTable = 64;
/// Lua prints a number with 14 digits.
constexpr std::size_t kMostExactDigits = 14;

void append_nested(std::string& out, lua_State* lua, int index, int depth);

/// The members are sorted by name, since Lua's order differs from run to run.
void append_object(std::string& out, lua_State* lua, int table, int depth) {
  struct Member {
    std::string_view name;
    std::size_t start;
    std::size_t size;
  };
  boost::container::small_vector<Member, 8> members;
  out += '{';
  const std::size_t first = out.size();
  lua_pushnil(lua);
  for (const int key = lua_gettop(lua); lua_next(lua, table) != 0; lua_settop(lua, key)) {
    if (lua_type(lua, key) != LUA_TSTRING)
      throw UsageError(
          "a table becomes JSON only if its keys are all strings, or are the numbers from 1 with no gap");
    const std::string_view name = lua::text_at(lua, key);
    const std::size_t start = out.size();
    append_json_string(out, name);
    out += ':';
    append_nested(out, lua, key + 1, depth + 1);
    out += ',';
    members.push_back({name, start - first, out.size() - start});
  }
  if (members.empty()) return out.push_back('}');
  std::ranges::sort(members, {}, &Member::name);
  const boost::container::small_vector<char, 256> unsorted(out.begin() + first, out.end());
  char* next = &out[first];
  for (const Member& member : members) next = std::copy_n(&unsorted[member.start], member.size, next);
  out.back() = '}';
}

void append_nested(std::string& out, lua_State* lua, int index, int depth) {
  const int type = lua_type(lua, index);
  if (type == LUA_TSTRING) return append_json_string(out, lua::text_at(lua, index));
  if (type == LUA_TNUMBER) return append_number(out, lua_tonumber(lua, index));
  if (type == LUA_TBOOLEAN || type == LUA_TNIL || type == LUA_TLIGHTUSERDATA) {
    out += type != LUA_TBOOLEAN ? "null" : lua_toboolean(lua, index) != 0 ? "true" : "false";
    return;
  }
  if (type != LUA_TTABLE) throw UsageError(fmt::format("a {} cannot become JSON", lua_typename(lua, type)));
  if (depth > kDeepestTable || lua_checkstack(lua, 4) == 0)
    throw UsageError("a table holds itself, or is nested more than 64 deep");
  if (!is_array(lua, index)) return append_object(out, lua, index, depth);
  out += '[';
  for (int i = 1, size = static_cast<int>(lua_objlen(lua, index)); i <= size; ++i) {
    if (i > 1) out += ',';
    lua_rawgeti(lua, index, i);
    append_nested(out, lua, lua_gettop(lua), depth + 1);
    lua_pop(lua, 1);
  }
  out += ']';
}

template <typename Integer>
void push_integer(lua_State* lua, Integer number) {
  const fmt::format_int digits(number);
  const std::string_view text(digits.data(), digits.size());
  text.size() - (text.front() == '-' ? 1 : 0) > kMostExactDigits
      ? lua::push(lua, text)
      : lua::push(lua, static_cast<double>(number));
}

void end_item(lua_State* lua, int position) {
  if (lua_isnil(lua, -1)) {
    lua_pop(lua, 1);
    push_null(lua);
  }
  lua_rawseti(lua, -2, position);
}

void push_element(lua_State* lua, simdjson::dom::element element) {
  using enum simdjson::dom::element_type;
  luaL_checkstack(lua, 4, "JSON");
  switch (element.type()) {
    case STRING:
      return lua::push(lua, element.get_string().value_unsafe());
    case INT64:
      return push_integer(lua, element.get_int64().value_unsafe());
    case UINT64:
      return push_integer(lua, element.get_uint64().value_unsafe());
    case DOUBLE:
      return lua::push(lua, element.get_double().value_unsafe());
    case BOOL:
      return lua_pushboolean(lua, element.get_bool().value_unsafe() ? 1 : 0);
    case ARRAY: {
      const simdjson::dom::array items = element.get_array().value_unsafe();
      lua_createtable(lua, static_cast<int>(items.size()), 0);
      int position = 0;
      for (const simdjson::dom::element item : items) {
        push_element(lua, item);
        end_item(lua, ++position);
      }
      if (position == 0) mark_as_array(lua);
      return;
    }
    case OBJECT: {
      const simdjson::dom::object members = element.get_object().value_unsafe();
      lua_createtable(lua, 0, static_cast<int>(members.size()));
      for (const simdjson::dom::key_value_pair member : members) {
        lua::push(lua, member.key);
        push_element(lua, member.value);
        lua_rawset(lua, -3);
      }
      return;
    }
    default:
      return lua_pushnil(lua);
  }
}

/// simdjson refuses a whole text for one integer of more than 64 bits.
void quote_long_integers(json::Value& value) {
  if (value.is_integer() && value.text.size() > kMostExactDigits + 1) value.type = json::Value::Type::kString;
  std::ranges::for_each(value.items, quote_long_integers);
}

}  // namespace

void push_null(lua_State* lua) {
  lua_pushlightuserdata(lua, nullptr);
}

void mark_as_array(lua_State* lua) {
  luaL_newmetatable(lua, kArrayMark);
  lua_setmetatable(lua, -2);
}

bool is_array(lua_State* lua, int index) {
  const std::size_t size = lua_objlen(lua, index);
  if (size == 0) {
    if (lua_getmetatable(lua, index) == 0) return false;
    luaL_getmetatable(lua, kArrayMark);
    const bool is_marked = lua_rawequal(lua, -1, -2) != 0;
    lua_pop(lua, 2);
    if (!is_marked) return false;
  }
  std::size_t members = 0;
  for (lua_pushnil(lua); lua_next(lua, index) != 0; lua_pop(lua, 1)) ++members;
  return members == size;
}

void append_json(std::string& out, lua_State* lua, int index) {
  const std::size_t start = out.size();
  append_nested(out, lua, index, 0);
  if (!is_utf8(std::string_view(out).substr(start)))
    throw UsageError("a string that is not UTF-8 cannot become JSON");
}

void append_number(std::string& out, double number) {
  if (!std::isfinite(number)) throw UsageError("a number is infinite, or is not a number");
  if (std::abs(number) < 0x1p63 && std::trunc(number) == number) {
    const fmt::format_int digits(static_cast<std::int64_t>(number));
    out.append(digits.data(), digits.size());
  } else {
    fmt::format_to(std::back_inserter(out), "{}", number);
  }
}

bool push_json(lua_State* lua, std::string_view text, std::string_view pointer) {
  thread_local simdjson::dom::parser parser;
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  if (text.empty()) return false;
  auto root = parser.parse(text.data(), text.size());
  if (root.error() != simdjson::SUCCESS) {
    std::optional<json::Value> tree = json::try_parse(text);
    if (!tree) return false;
    quote_long_integers(*tree);
    root = parser.parse(tree->dump());
  }
  if (root.error() != simdjson::SUCCESS) return false;
  simdjson::dom::element found;
  root.at_pointer(pointer).get(found) == simdjson::SUCCESS ? push_element(lua, found) : lua_pushnil(lua);
  return true;
}

}  // namespace hello::load::journey
