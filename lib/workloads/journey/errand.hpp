#pragma once

#include <memory>

#include "workloads/http/request.hpp"
#include "workloads/journey/journey_thread.hpp"
#include "workloads/scenario/rendered_step.hpp"

namespace hello::load::journey {

/// Carries out one order of a user. A thread's users take turns with its errands, so one that thinks holds
/// none.
class Errand : public Sender {
 public:
  explicit Errand(JourneyThread& thread) : thread_(thread) {}
  virtual ~Errand() = default;

  /// Swaps `order` for the one that it had before, if any. Throws a UsageError or a StartError.
  Operation& take_on(Player& player, std::unique_ptr<Order>& order);
  const Order& order() const { return *order_; }

  /// For one of several that are sent at once: it waits to be given a lane.
  void hold() { lane_.reset(); }
  virtual void send_on(std::size_t lane) { lane_ = lane; }
  std::optional<std::size_t> lane() const { return lane_; }
  /// How long the user has waited for it. For when it ends.
  virtual Duration waited(TimePoint now) const = 0;

  int position = 0;  ///< Among those that are sent at once, from 1.

  std::optional<CheckFailure> check(const ResponseCheck& response) override;
  void on_unexpected(const ResponseCheck& response) override { unexpected_ = &response; }
  void on_failed(std::string_view cause, TimePoint now) override;
  http::CookieJar* cookie_jar() override;
  void on_redirected(std::size_t origin, std::string_view target) override;
  StepAccount account() const override;
  std::vector<std::string> secrets() const override;

  /// Pushes what the user gets.
  virtual void push_answer(lua_State* lua, const ResponseCheck& response);

 protected:
  /// Adds what its kind needs to `rendered_` and `prepared`, and returns the operation that is to send them.
  virtual Operation& prepare(PreparedRequest& prepared) = 0;

  /// Applies the step's checks of a whole body to `content`, and then lets the user's code go on with it.
  std::optional<CheckFailure> answer_with(const ResponseCheck& content);
  /// For a kind whose content is not the body as it came: moves the checks of the body into what it returns.
  Expectation take_content_checks();
  void add_default_header(std::string_view name, std::string_view value);

  JourneyThread& thread_;
  Player* player_ = nullptr;
  std::unique_ptr<Order> order_;
  scenario::RenderedStep rendered_;
  std::optional<std::size_t> lane_;

 private:
  const ResponseCheck* unexpected_ = nullptr;
  bool has_answered_ = false;
};

std::unique_ptr<Errand> make_errand(Kind kind, JourneyThread& thread);

// The kinds that have files of their own.
std::unique_ptr<Errand> make_call_errand(JourneyThread& thread);
std::unique_ptr<Errand> make_chat_errand(JourneyThread& thread);
std::unique_ptr<Errand> make_event_feed(JourneyThread& thread);
std::unique_ptr<Errand> make_websocket_feed(JourneyThread& thread);

/// Pushes a response as a journey sees it. `content` has its body, or what takes the place of that.
void push_reply(JourneyThread& thread, lua_State* lua, const Origins::Place& place,
                const ResponseCheck& response, const ResponseCheck& content);

}  // namespace hello::load::journey
