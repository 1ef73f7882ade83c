#include "workloads/journey/step_reader.hpp"

#include <fmt/format.h>
#include <filesystem>

#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "json/document.hpp"
#include "workloads/journey/lua_json.hpp"
#include "workloads/scenario/reader.hpp"

namespace hello::load::journey {
namespace {

constexpr std::size_t kMostShapes = 2000;
constexpr int kDeepestStep = 32;

/// The reader of a step acts on these, so it must see their values.
bool is_claim(std::string_view header) {
  return header.starts_with(':') || iequals(header, "Connection") || iequals(header, "Content-Length") ||
         iequals(header, "Transfer-Encoding");
}

std::string_view key_at(lua_State* lua, int index) {
  if (lua_type(lua, index) != LUA_TSTRING)
    throw UsageError(R"(every member of a step needs a name, as in {path = "/items"})");
  return lua::text_at(lua, index);
}

/// Lua keeps no order of members. Some servers need a form's files after its other fields.
void sort_fields(json::Value& step) {
  for (json::Value& member : step.items) {
    if (!member.is_object() || (member.name != "form" && member.name != "multipart")) continue;
    std::ranges::sort(member.items, {},
                      [](const json::Value& field) { return std::pair(field.is_object(), field.name); });
  }
}

}  // namespace

std::string name_by_line(lua_State* lua, const std::string& file) {
  lua_Debug frame{};
  for (int level = 0; lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    if (frame.source[0] != '@' || frame.currentline <= 0) continue;
    std::string name = std::string("line ") + fmt::format_int(frame.currentline).c_str();
    if (frame.source + 1 != file)
      name += " of " + std::filesystem::path(frame.source + 1).filename().string();
    return name;
  }
  return "last line";  // A call in a `return` leaves no frame.
}

void StepReader::write_name(std::string_view name) {
  if (text_.back() != '{') text_ += ',';
  append_json_string(text_, name);
  text_ += ':';
}

/// Of the value on top. `inside` is the member of the step that it is part of.
void StepReader::write_value(Texts texts, std::string_view inside, int depth) {
  const int index = lua_gettop(lua_);
  const int type = lua_type(lua_, index);
  if (texts == Texts::kFixed) return append_json(text_, lua_, index);
  if (type != LUA_TTABLE) {
    // The reader gives empty text a meaning of its own, or refuses it.
    const bool is_text = type == LUA_TSTRING && lua_objlen(lua_, index) > 0;
    if (!is_text && (type != LUA_TNUMBER || texts == Texts::kVariable))
      return append_json(text_, lua_, index);
    if (order_->values.size() == variables_) order_->values.emplace_back();
    std::string& value = order_->values[variables_];
    value.assign(is_text ? lua::text_at(lua_, index) : "");
    if (!is_text) append_number(value, lua_tonumber(lua_, index));
    text_.append("\"${").append(fmt::format_int(variables_++).c_str()).append("}\"");
    return;
  }
  if (depth > kDeepestStep || lua_checkstack(lua_, 4) == 0)
    throw UsageError("a step is nested more than 32 deep");
  const bool is_list = is_array(lua_, index);
  text_ += is_list ? '[' : '{';
  for (lua_pushnil(lua_); lua_next(lua_, index) != 0; lua_pop(lua_, 1)) {
    const std::string_view name = is_list ? "" : key_at(lua_, -2);
    if (!is_list) write_name(name);
    if (is_list && text_.back() != '[') text_ += ',';
    const bool is_fixed = depth == 0 ? inside == "expect" && (name == "status" || name == "body_matches")
                                     : inside == "multipart" && (name == "file" || name == "content_type");
    write_value(is_fixed ? Texts::kFixed : texts, inside, depth + 1);
  }
  text_ += is_list ? ']' : '}';
}

void StepReader::take_path(std::string_view path) {
  const http::Url& url = journey_.basis.url;
  std::string& target = order_->place.target;
  target.assign(url.path_prefix());
  if (std::ranges::any_of(path, [](unsigned char c) { return c <= ' ' || c >= 0x7f || c == '#'; })) {
    target += http::escaped_target(path);
  } else {
    target += path;
  }
  http::add_query(target, url.query());
  order_->place.origin = 0;
  has_place_ = true;
}

void StepReader::take_url(std::string_view url, const Origins::Place& base) {
  const bool is_socket = url.starts_with("ws://") || url.starts_with("wss://");
  std::optional<Origins::Place> place = journey_.basis.origins.resolve(
      base, is_socket ? "http" + std::string(url.substr(2)) : std::string(url));
  if (!place) {
    throw Rejection{
        {"capture",
         {"a URL on the run's own origin",
          "one with another scheme, host or port, which is not followed without --allow_origin"}}};
  }
  order_->place = std::move(*place);
  has_place_ = true;
}

/// The reader gets a stand-in for the place and for the body, which need no escaping.
void StepReader::write_member(std::string_view name, const Origins::Place& base) {
  if (name == "headers") {
    has_headers_ = true;
    return;
  }
  write_name(name);
  const std::string_view text = lua_type(lua_, -1) == LUA_TSTRING ? lua::text_at(lua_, -1) : "";
  if (name == "path" && text.starts_with('/')) {
    take_path(text);
    text_ += R"("/")";
  } else if (name == "url" && !text.empty()) {
    take_url(trim(text), base);
    text_ += R"("/")";
  } else if (name == "json" || (name == "body" && !text.empty())) {
    order_->has_own_body = true;
    order_->body.assign(name == "body" ? text : "");
    if (name == "json") append_json(order_->body, lua_, lua_gettop(lua_));
    text_ += R"("")";
  } else if (name == "expect") {
    write_value(Texts::kVariable, name);
    if (text_.ends_with(R"("expect":{})") || text_.ends_with(R"("expect":[])"))
      throw UsageError("a step's expect is empty, as when a value in it is nil");
  } else if (name == "form" || name == "multipart") {
    write_value(Texts::kVariableWithNumbers, name);
  } else {
    has_name_ = has_name_ || name == "name";
    if (name == "path" || name == "url") has_place_ = true;
    if (name == "call" && order_->kind == Kind::kCall) take_path("/" + std::string(text));
    if (name == "url" && text.empty()) throw UsageError("a step's url must be a string, and not empty");
    write_value(Texts::kFixed);
  }
}

void StepReader::write_header(std::string_view name) {
  write_name(name);
  write_value(is_claim(name) ? Texts::kFixed : Texts::kVariableWithNumbers);
}

void StepReader::write_headers(int step, int of_user) {
  if (!lua_istable(lua_, of_user)) throw UsageError("user.headers must be a table");
  const std::size_t before = text_.size();
  text_ += text_.back() == '{' ? R"("headers":{)" : R"(,"headers":{)";
  std::vector<std::string_view> own;
  if (has_headers_) {
    if (lua::push_member(lua_, step, "headers") != LUA_TTABLE)
      throw UsageError("a step's headers must be a table");
    for (lua_pushnil(lua_); lua_next(lua_, -2) != 0; lua_pop(lua_, 1))
      write_header(own.emplace_back(key_at(lua_, -2)));
    lua_pop(lua_, 1);
  }
  for (lua_pushnil(lua_); lua_next(lua_, of_user) != 0; lua_pop(lua_, 1)) {
    const std::string_view name = key_at(lua_, -2);
    if (std::ranges::any_of(own, [&](std::string_view each) { return iequals(each, name); })) continue;
    if (order_->place.origin == 0 || may_leave_origin(name, lua::text_at(lua_, -1))) write_header(name);
  }
  text_.back() == '{' ? text_.resize(before) : text_.push_back('}');
}

void StepReader::write_defaults() {
  if (!has_name_) {
    write_name("name");
    append_json_string(text_, name_by_line(lua_, journey_.source.file));
  }
  if (order_->kind == Kind::kChat && !has_place_) {
    take_path(journey_.basis.url.path_prefix().ends_with("/v1") ? "/chat/completions"
                                                                : "/v1/chat/completions");
  } else if (order_->kind != Kind::kCall) {
    return;
  }
  write_name("path");
  text_ += R"("/")";
}

std::shared_ptr<Shape> StepReader::compile() const {
  const json::Document document(std::string_view(text_).substr(1), scenario::kScenarioRules);
  json::Value sorted = document.root().value();
  sort_fields(sorted);
  const json::Node node = document.root().with(sorted);
  auto shape = std::make_shared<Shape>();
  if (order_->kind == Kind::kCall) {
    node.allow_only({"name", "call", "json", "headers", "expect", "path"});
    shape->call = node.require("call", R"("package.Service/Method")").text();
    if (std::ranges::count(shape->call, '/') != 1)
      node["call"].refuse("write it like package.Service/Method");
  } else if (order_->kind == Kind::kWebSocket) {
    node.allow_only({"name", "path", "url", "headers"});
  } else {
    node.allow_only({"name", "method", "path", "url", "headers", "body", "json", "form", "multipart",
                     "body_file", "expect", "follow_redirects"});
  }
  if (const auto follows = node.find("follow_redirects")) shape->follows_redirects = follows->boolean();

  const scenario::ReadContext context{
      .url = journey_.basis.url,
      .read_file = [this](const std::string& name) { return journey_.read_file(name); }};
  scenario::Reader reader{common_, context, {.origins = journey_.basis.origins}};
  for (std::size_t i = 0; i < variables_; ++i) reader.add_slot(node, {.name = std::to_string(i)});
  scenario::Step& step = reader.scenario.steps.emplace_back();
  read_request(reader, node);
  if (const auto expect = node.find("expect")) {
    if (order_->kind == Kind::kEvents) expect->allow_only({"status", "headers"});
    read_expectation(reader, *expect);
  }
  if (step.statuses.empty()) step.statuses.emplace_back(order_->kind == Kind::kWebSocket ? "101" : "2xx");
  step.name = node["name"].text();
  strike_out(step.name, journey_.secrets());
  step.name = printable(step.name, 80);
  if (step.name.empty()) node["name"].refuse("must not be empty");
  shape->scenario = std::move(reader.scenario);
  return shape;
}

void StepReader::read(lua_State* lua, int step, int headers, const Origins::Place& base, Order& order) {
  if (!lua_istable(lua, step)) throw UsageError(R"(a step is a table, like {path = "/items"})");
  lua_ = lua;
  order_ = &order;
  text_ = {static_cast<char>(order.kind), '{'};
  variables_ = 0;
  has_name_ = has_place_ = has_headers_ = order.has_own_body = false;
  order.place.origin = 0;
  for (lua_pushnil(lua); lua_next(lua, step) != 0; lua_pop(lua, 1)) write_member(key_at(lua, -2), base);
  write_defaults();
  write_headers(step, headers);
  text_ += '}';
  order.values.resize(variables_);

  auto known = shapes_.find(text_);
  if (known == shapes_.end()) [[unlikely]] {
    if (shapes_.size() == kMostShapes) shapes_.clear();
    try {
      known = shapes_.emplace(text_, compile()).first;
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("in the step, {}", error.what()));
    }
  }
  if (order.shape != known->second) order.shape = known->second;
  for (std::size_t i = 0; i < variables_; ++i) {
    for (const scenario::Place place : order.shape->scenario.slots[i].places) {
      if (const std::string_view why = why_unsafe(order.values[i], place); !why.empty())
        throw Rejection{{"capture", {"a value that can be sent", "one that cannot: " + std::string(why)}}};
    }
  }
}

}  // namespace hello::load::journey
