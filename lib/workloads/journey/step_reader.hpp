#pragma once

#include <memory>
#include <unordered_map>

#include "workloads/journey/journey.hpp"
#include "workloads/lua/lua_stack.hpp"
#include "workloads/scenario/scenario.hpp"

namespace hello::load::journey {

/// A value that came from a server cannot be used. It fails the round, and not the run.
struct Rejection {
  CheckFailure failure;
};

enum class Kind : std::uint8_t { kRequest, kCall, kChat, kEvents, kWebSocket };
inline constexpr std::size_t kKinds = 5;

/// A step as a scenario reads it, with a variable in place of each text that may change from one use to the
/// next.
struct Shape {
  const scenario::Step& step() const { return scenario.steps.front(); }

  scenario::Scenario scenario;
  std::optional<bool> follows_redirects;
  std::string call;
  bool was_used_in_round = false;
  bool was_used_elsewhere = false;
};

/// A step that a user has asked for. It is plain data, which may outlast the run.
struct Order {
  Kind kind = Kind::kRequest;
  std::shared_ptr<Shape> shape;
  scenario::Values values;
  Origins::Place place;
  std::string body;
  bool has_own_body = false;  ///< `body` takes the place of the shape's.
};

/// Reads steps from Lua tables. A table becomes the text of a JSON step, which is parsed only when it is new.
class StepReader {
 public:
  explicit StepReader(const Journey& journey) : journey_(journey), common_(journey.basis.request("GET")) {}

  /// `step` and `headers` are places on the stack; the second holds the user's headers. A `url` leads from
  /// `base`. `order.kind` is set. Throws a UsageError or a Rejection.
  void read(lua_State* lua, int step, int headers, const Origins::Place& base, Order& order);

 private:
  enum class Texts : std::uint8_t { kFixed, kVariable, kVariableWithNumbers };

  void write_member(std::string_view name, const Origins::Place& base);
  void write_name(std::string_view name);
  void write_value(Texts texts, std::string_view inside = {}, int depth = 0);
  void write_header(std::string_view name);
  void write_headers(int step, int of_user);
  void write_defaults();
  void take_path(std::string_view path);
  void take_url(std::string_view url, const Origins::Place& base);
  std::shared_ptr<Shape> compile() const;

  const Journey& journey_;
  const http::ClientRequest common_;
  std::unordered_map<std::string, std::shared_ptr<Shape>> shapes_;

  // Of the step that is being read.
  lua_State* lua_ = nullptr;
  Order* order_ = nullptr;
  std::string text_;
  std::size_t variables_ = 0;
  bool has_name_ = false;
  bool has_place_ = false;
  bool has_headers_ = false;
};

/// `line 12`, for the step that the journey is asking for, with the file's name if it is in a module.
std::string name_by_line(lua_State* lua, const std::string& file);

}  // namespace hello::load::journey
