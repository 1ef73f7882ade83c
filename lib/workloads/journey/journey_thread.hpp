#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "base/random.hpp"
#include "engine/ledger/recorder.hpp"
#include "workloads/chat/answer.hpp"
#include "workloads/journey/step_reader.hpp"
#include "workloads/lua/interpreter.hpp"

namespace hello::load::journey {

class Errand;
class Player;

/// The functions of the table that a journey returns.
enum class Part : std::uint8_t { kSetup, kRound, kTeardown, kBefore, kAfter, kNone };

/// A row that a user took in its setup.
struct TakenRow {
  const DataFile* file;
  std::uint64_t row;
};

/// One thread's Lua state, and what its users share. It lasts through all runs of a plan.
class JourneyThread : public lua::Interpreter {
 public:
  /// Runs the journey's top level. `state` is 0 for the one that runs `before` and `after`. Throws a
  /// ScriptError.
  JourneyThread(Journey& shared, std::size_t state);
  ~JourneyThread();

  bool has(Part part) const {
    return part != Part::kNone && parts_[static_cast<std::size_t>(part)] != LUA_REFNIL;
  }
  void push_part(lua_State* thread, Part part) const;
  /// Pushes a new user's table.
  void push_user(std::uint64_t id) const;
  /// Makes this the `shared` of users to come.
  void share(std::string_view json);

  // What is tied to a run's loop and ledger lasts only while the thread has users.
  void on_joined(Recorder& recorder);
  void on_left();

  std::unique_ptr<Order> take_order();
  void give_back(std::unique_ptr<Order> order) { spare_orders_.push_back(std::move(order)); }
  Errand& take_errand(Kind kind);
  /// It may still be ending its attempt, so it is left as it is until it is taken again.
  void give_back(Errand& errand);

  stats::Figure& own_figure(std::string_view label, stats::Figure::Kind kind);
  const AnswerFigures& answer_figures();
  /// Notes that a step of this shape is sent in `part`.
  void note_use(Shape& shape, Part part);

  Journey& journey;
  StepReader steps{journey};
  Random random;
  Player* player = nullptr;  ///< Whose code is running.
  bool follows_redirects = false;
  int reply_type = LUA_NOREF;
  int user_type = LUA_NOREF;

  std::unordered_map<std::uint64_t, std::vector<TakenRow>> setup_rows;  ///< By user, if users return.
  std::vector<std::unique_ptr<Player>> leftovers;      ///< Those whose teardown is still to come.
  std::unordered_map<std::string, bool> is_in_rounds;  ///< By the name of a step.
  std::optional<Duration> last_think;                  ///< Of any of its users.
  bool checks_bodies = false;
  std::uint64_t answers_without_usage = 0;
  Duration longest_listen{};  ///< Of the waits for a message that got one.

 private:
  void read_parts();

  std::array<int, static_cast<std::size_t>(Part::kNone)> parts_{};
  int shared_ = LUA_REFNIL;
  std::vector<std::unique_ptr<Order>> spare_orders_;

  std::size_t users_ = 0;
  Recorder* recorder_ = nullptr;
  std::vector<std::unique_ptr<Errand>> errands_;
  std::array<std::vector<Errand*>, kKinds> spare_errands_;
  std::map<std::string, stats::FigureIndex, std::less<>> own_figures_;
  std::optional<AnswerFigures> answer_figures_;
};

// Each gives a state a part of the journey's interface.
void add_helpers(JourneyThread& thread);
void add_data_files(JourneyThread& thread);
void add_replies(JourneyThread& thread);
void add_feeds(JourneyThread& thread);
void add_users(JourneyThread& thread);

}  // namespace hello::load::journey
