// The functions of the table `hello`, but for `csv`.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <array>

#include "base/text.hpp"
#include "workloads/http/decodings.hpp"
#include "workloads/journey/binding.hpp"
#include "workloads/journey/lua_json.hpp"

namespace hello::load::journey {
namespace {

int unix_now(lua_State* lua) {
  lua::push(lua, to_seconds(std::chrono::system_clock::now().time_since_epoch()));
  return 1;
}

int pick_item(lua_State* lua, JourneyThread& thread) {
  if (!lua_istable(lua, 1))
    throw UsageError(fmt::format("pick takes a list, and not {}", luaL_typename(lua, 1)));
  const std::size_t size = lua_objlen(lua, 1);
  if (size == 0) throw Rejection{{"capture", {"a list to pick from", "an empty one"}}};
  lua_rawgeti(lua, 1, static_cast<int>(thread.random.below(size)) + 1);
  return 1;
}

int new_uuid(lua_State* lua, JourneyThread& thread) {
  static const scenario::Source kUuids{.kind = scenario::Source::Kind::kUuid};
  scenario::Values values(1);
  kUuids.draw(thread.random, 0, values);
  lua::push(lua, values.front());
  return 1;
}

/// Through `os.getenv`, which keeps the value out of reports.
int read_variable(lua_State* lua, JourneyThread& /*thread*/) {
  const std::string name(text_or_refuse(lua, 1, "env takes the name of a variable"));
  lua_settop(lua, 2);
  lua_getglobal(lua, "os");
  lua_getfield(lua, -1, "getenv");
  lua::push(lua, name);
  lua_call(lua, 1, 1);
  if (!lua::text_at(lua, -1).empty()) return 1;
  require(!lua_isnil(lua, 2), fmt::format("the environment variable {} is not set", printable(name)));
  lua_settop(lua, 2);
  return 1;
}

int mark_secret(lua_State* lua, JourneyThread& thread) {
  const std::string_view value = text_or_refuse(lua, 1, "secret takes a string");
  thread.player != nullptr ? thread.player->keep_secret(value)
                           : thread.journey.note_secret(std::string(value));
  lua_settop(lua, 1);
  return 1;
}

int encode_json(lua_State* lua, JourneyThread& /*thread*/) {
  std::string text;
  lua_settop(lua, 1);
  append_json(text, lua, 1);
  lua::push(lua, text);
  return 1;
}

int decode_json(lua_State* lua) {
  return push_json(lua, lua::text_argument(lua, 1)) ? 1 : lua::raise_error(lua, "the text is not JSON");
}

int json_array(lua_State* lua) {
  if (!lua_istable(lua, 1)) lua_newtable(lua);
  mark_as_array(lua);
  return 1;
}

template <auto Convert>
int convert(lua_State* lua) {
  lua::push(lua, Convert(lua::text_argument(lua, 1)));
  return 1;
}

std::string url_encoded(std::string_view text) {
  return escaped(text, scenario::Place::kForm);
}

std::string html_encoded(std::string_view text) {
  std::string out;
  for (const char c : text) {
    out += c == '<'    ? "&lt;"
           : c == '>'  ? "&gt;"
           : c == '&'  ? "&amp;"
           : c == '"'  ? "&quot;"
           : c == '\'' ? "&#39;"
                       : std::string(1, c);
  }
  return out;
}

std::string html_decoded(std::string_view text) {
  return decoded(text, Decoding::kHtml).value_or(std::string(text));
}

int decode_base64(lua_State* lua) {
  const std::optional<std::string> bytes = decoded(lua::text_argument(lua, 1), Decoding::kBase64);
  if (!bytes) return lua::raise_error(lua, "the text is not Base64");
  lua::push(lua, *bytes);
  return 1;
}

/// In the form that the argument at `index` names.
int push_digest(lua_State* lua, std::span<const unsigned char> digest, int index) {
  const std::string_view bytes(reinterpret_cast<const char*>(digest.data()), digest.size());
  constexpr const char* kForms[] = {"hex", "raw", "base64", "base64url", nullptr};
  const int form = luaL_checkoption(lua, index, "hex", kForms);
  std::string text = form == 0   ? fmt::format("{:02x}", fmt::join(digest, ""))
                     : form == 1 ? std::string(bytes)
                                 : to_base64(bytes);
  if (form == 3) {
    std::erase(text, '=');
    std::ranges::replace(text, '+', '-');
    std::ranges::replace(text, '/', '_');
  }
  lua::push(lua, text);
  return 1;
}

int sha256_of(lua_State* lua) {
  const std::string_view text = lua::text_argument(lua, 1);
  std::array<unsigned char, 32> digest{};
  EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr);
  return push_digest(lua, digest, 2);
}

int hmac_of(lua_State* lua) {
  const std::string_view key = lua::text_argument(lua, 1);
  const std::string_view text = lua::text_argument(lua, 2);
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), nullptr);
  return push_digest(lua, digest, 3);
}

}  // namespace

void add_helpers(JourneyThread& thread) {
  lua_State* const lua = thread.lua();
  const auto push_table = [&](std::initializer_list<luaL_Reg> functions) {
    lua_newtable(lua);
    lua::set_functions(lua, &thread, functions);
  };
  push_table({{"now", unix_now},
              {"pick", bound<pick_item>},
              {"uuid", bound<new_uuid>},
              {"env", bound<read_variable>},
              {"secret", bound<mark_secret>},
              {"sha256", sha256_of},
              {"hmac", hmac_of}});
  push_table({{"encode", bound<encode_json>}, {"decode", decode_json}, {"array", json_array}});
  push_null(lua);
  lua::pop_into_member(lua, "null");
  lua::pop_into_member(lua, "json");
  push_table({{"encode", convert<to_base64>}, {"decode", decode_base64}});
  lua::pop_into_member(lua, "base64");
  push_table({{"encode", convert<url_encoded>}, {"decode", convert<http::form_decoded>}});
  lua::pop_into_member(lua, "url");
  push_table({{"encode", convert<html_encoded>}, {"decode", convert<html_decoded>}});
  lua::pop_into_member(lua, "html");
  lua_setglobal(lua, "hello");
}

}  // namespace hello::load::journey
