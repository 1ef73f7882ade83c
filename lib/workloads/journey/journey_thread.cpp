#include "workloads/journey/journey_thread.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "json/node.hpp"
#include "workloads/journey/errand.hpp"
#include "workloads/journey/lua_json.hpp"
#include "workloads/journey/player.hpp"

namespace hello::load::journey {
namespace {

constexpr std::size_t kMostNotedSteps = 10'000;

/// A script that seeds the numbers itself, as with the time, must not make all threads draw the same.
constexpr const char* kSeeding = R"lua(
  local own, seed = ..., math.randomseed
  seed(own)
  function math.randomseed(given) seed(own + (tonumber(given) or 0)) end
  jit.on = function() end
)lua";

}  // namespace

JourneyThread::JourneyThread(Journey& shared, std::size_t state)
    : Interpreter(shared, state),
      journey(shared),
      random(shared.seed, std::uint64_t{shared.shard.rank} << 32 | state) {
  lua_State* const main = lua();
  // Compiled code cannot be interrupted, and a journey's time goes into calls that could not be compiled
  // anyway.
  luaJIT_setmode(main, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
  luaL_loadstring(main, kSeeding);
  lua::push(main, static_cast<double>(random.next() >> 16));
  lua_call(main, 1, 0);
  for (const auto add : {add_helpers, add_data_files, add_replies, add_feeds, add_users}) add(*this);
  lua_settop(main, 1);
  run_top_level(1);
  read_parts();
  lua_settop(main, 1);
}

JourneyThread::~JourneyThread() = default;

void JourneyThread::read_parts() {
  lua_State* const main = lua();
  constexpr int kTable = 2;
  const auto refuse = [&](std::string_view why) {
    journey.fail(fmt::format("{}: {}", journey.source.file, why));
  };
  if (!lua_istable(main, kTable)) {
    refuse(defines("request") || defines("response")
               ? "this looks like a script for wrk; give it to --script"
               : "a journey ends with 'return {round = function(user) ... end}'");
  }
  // In the order of Part.
  const std::vector<std::string_view> names{"setup",  "round", "teardown",
                                            "before", "after", "follow_redirects"};
  for (lua_pushnil(main); lua_next(main, kTable) != 0; lua_pop(main, 1)) {
    const std::string_view name = lua_type(main, -2) == LUA_TSTRING ? lua::text_at(main, -2) : "";
    if (!is_among(names, name))
      refuse(fmt::format("the returned table has the unknown member '{}'; {}", name,
                         json::suggest(name, names)));
    const bool is_switch = name == names.back();
    if (lua_type(main, -1) != (is_switch ? LUA_TBOOLEAN : LUA_TFUNCTION))
      refuse(fmt::format("{} must be {}", name, is_switch ? "true or false" : "a function"));
    if (is_switch) follows_redirects = lua_toboolean(main, -1) != 0;
  }
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    lua::push_member(main, kTable, names[i]);
    parts_[i] = luaL_ref(main, LUA_REGISTRYINDEX);
  }
  if (!has(Part::kRound)) refuse("the returned table needs a function named round");
}

void JourneyThread::push_part(lua_State* thread, Part part) const {
  lua_rawgeti(thread, LUA_REGISTRYINDEX, parts_[static_cast<std::size_t>(part)]);
}

void JourneyThread::push_user(std::uint64_t id) const {
  lua_State* const main = lua();
  lua_createtable(main, 0, 4);
  lua::set_member(main, "id", static_cast<double>(id));
  lua_newtable(main);
  lua::pop_into_member(main, "headers");
  lua_rawgeti(main, LUA_REGISTRYINDEX, shared_);
  lua::pop_into_member(main, "shared");
  lua_rawgeti(main, LUA_REGISTRYINDEX, user_type);
  lua_setmetatable(main, -2);
}

void JourneyThread::share(std::string_view json) {
  if (push_json(lua(), json)) shared_ = luaL_ref(lua(), LUA_REGISTRYINDEX);
}

void JourneyThread::on_joined(Recorder& recorder) {
  ++users_;
  recorder_ = &recorder;
}

void JourneyThread::on_left() {
  if (--users_ > 0) return;
  spare_errands_ = {};
  errands_.clear();
  own_figures_.clear();
  if (answer_figures_) answers_without_usage += answer_figures_->answers_without_usage;
  answer_figures_.reset();
}

std::unique_ptr<Order> JourneyThread::take_order() {
  if (spare_orders_.empty()) return std::make_unique<Order>();
  std::unique_ptr<Order> order = std::move(spare_orders_.back());
  spare_orders_.pop_back();
  return order;
}

Errand& JourneyThread::take_errand(Kind kind) {
  std::vector<Errand*>& spare = spare_errands_[static_cast<std::size_t>(kind)];
  if (spare.empty()) return *errands_.emplace_back(make_errand(kind, *this));
  Errand& errand = *spare.back();
  spare.pop_back();
  return errand;
}

void JourneyThread::give_back(Errand& errand) {
  spare_errands_[static_cast<std::size_t>(errand.order().kind)].push_back(&errand);
}

stats::Figure& JourneyThread::own_figure(std::string_view label, stats::Figure::Kind kind) {
  auto known = own_figures_.find(label);
  if (known == own_figures_.end() || recorder_->figure(known->second).kind != kind)
    known = own_figures_.emplace(label, declare(recorder_->figures(), journey.own_figure(label, kind))).first;
  return recorder_->figure(known->second);
}

const AnswerFigures& JourneyThread::answer_figures() {
  return answer_figures_ ? *answer_figures_ : answer_figures_.emplace(recorder_->figures());
}

void JourneyThread::note_use(Shape& shape, Part part) {
  const bool is_round = part == Part::kRound;
  if (std::exchange(is_round ? shape.was_used_in_round : shape.was_used_elsewhere, true)) return;
  checks_bodies = checks_bodies || shape.step().checks_body;
  if (is_in_rounds.size() < kMostNotedSteps || is_in_rounds.contains(shape.step().name))
    is_in_rounds[shape.step().name] |= is_round;
}

}  // namespace hello::load::journey
