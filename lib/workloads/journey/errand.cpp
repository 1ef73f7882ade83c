#include "workloads/journey/errand.hpp"

#include "cli/secrets.hpp"
#include "engine/session.hpp"
#include "workloads/journey/player.hpp"

namespace hello::load::journey {
namespace {

/// An HTTP request and its whole response.
class RequestErrand final : public Errand, private Request {
 public:
  explicit RequestErrand(JourneyThread& thread) : Errand(thread), Request(thread.journey.basis, *this) {}

 private:
  Operation& prepare(PreparedRequest& prepared) override {
    Request::prepare(prepared);
    is_held_ = false;
    ended_at_ = kNever;
    return *this;
  }

  void start(TimePoint now) override {
    is_held_ = !lane_;
    if (is_held_) return;
    if (*lane_ != 0) prepared_.first_channel = thread_.journey.first_channel(Route::kSide, *lane_);
    Request::start(now);
  }

  /// As in a browser, its wait for a connection is part of the page's time, and not of its own.
  void send_on(std::size_t lane) override {
    lane_ = lane;
    if (!is_held_) return;
    const TimePoint now = attempt.session().loop().now();
    attempt.count_from(now);
    attempt.heard(now);
    start(now);
    connection().flush();
  }

  void time_out(TimePoint now) override { is_held_ ? attempt.heard(now) : Request::time_out(now); }

  void on_complete(const http::Completion& completion) override {
    ended_at_ = completion.time;
    Request::on_complete(completion);
  }

  Duration waited(TimePoint now) const override { return std::min(now, ended_at_) - attempt.record().due; }

  bool is_held_ = false;
  TimePoint ended_at_ = kNever;
};

}  // namespace

std::unique_ptr<Errand> make_errand(Kind kind, JourneyThread& thread) {
  switch (kind) {
    case Kind::kCall:
      return make_call_errand(thread);
    case Kind::kChat:
      return make_chat_errand(thread);
    case Kind::kEvents:
      return make_event_feed(thread);
    case Kind::kWebSocket:
      return make_websocket_feed(thread);
    default:
      return std::make_unique<RequestErrand>(thread);
  }
}

Operation& Errand::take_on(Player& player, std::unique_ptr<Order>& order) {
  player_ = &player;
  order_.swap(order);
  unexpected_ = nullptr;
  has_answered_ = false;
  lane_ = 0;
  const Shape& shape = *order_->shape;
  const Origins::Place& place = order_->place;
  rendered_.render(shape.step(), order_->values);
  if (place.origin != 0)
    rendered_.readdress(shape.step(), order_->values,
                        thread_.journey.basis.origins.host_header(place.origin));
  rendered_.request.target = place.target;
  if (order_->has_own_body) rendered_.request.body = http::Body(order_->body);
  rendered_.expectation.keep_headers = true;
  rendered_.expectation.keep_body = scenario::kMaxInspectedBody;
  PreparedRequest prepared{.request = &rendered_.request,
                           .expectation = &rendered_.expectation,
                           .origin = place.origin,
                           .step_name = shape.step().name,
                           .follows_redirects = shape.follows_redirects};
  return prepare(prepared);
}

void Errand::add_default_header(std::string_view name, std::string_view value) {
  if (!rendered_.request.headers.find(name)) rendered_.request.headers.add(name, value);
}

Expectation Errand::take_content_checks() {
  Expectation& whole = rendered_.expectation;
  return {.body = std::exchange(whole.body, {}),
          .body_contains = std::exchange(whole.body_contains, {}),
          .keep_body = std::exchange(whole.keep_body, 0)};
}

std::optional<CheckFailure> Errand::check(const ResponseCheck& response) {
  return answer_with(response);
}

std::optional<CheckFailure> Errand::answer_with(const ResponseCheck& content) {
  const Shape& shape = *order_->shape;
  unexpected_ = &content;
  if (auto failure = inspect_response(shape.scenario, shape.step(), content, order_->values)) return failure;
  has_answered_ = true;
  return player_->on_answer(*this, content);
}

void Errand::push_answer(lua_State* lua, const ResponseCheck& response) {
  push_reply(thread_, lua, order_->place, response, response);
}

void Errand::on_failed(std::string_view cause, TimePoint now) {
  if (!has_answered_)
    player_->on_failure(*this, cause, order_->kind == Kind::kRequest ? unexpected_ : nullptr, now);
}

http::CookieJar* Errand::cookie_jar() {
  return &player_->cookies;
}

void Errand::on_redirected(std::size_t origin, std::string_view target) {
  order_->place = {origin, std::string(target)};
}

StepAccount Errand::account() const {
  StepAccount told = account_for(order_->shape->scenario, order_->shape->step(), order_->values, false);
  std::ranges::move(player_->secrets(), std::back_inserter(told.secrets));
  std::ranges::move(player_->take_checks(), std::back_inserter(told.checks));
  for (const std::string& text : {rendered_.request.target, order_->place.target})
    thread_.journey.add_unwritten_words(text, Journey::Words::kTokens, told.secrets);
  return told;
}

std::vector<std::string> Errand::secrets() const {
  const Journey& journey = thread_.journey;
  std::vector<std::string> found = find_secrets(order_->shape->scenario, order_->values);
  std::ranges::move(player_->secrets(), std::back_inserter(found));
  add_query_secrets(rendered_.request.target, found);
  journey.add_unwritten_words(rendered_.request.target, Journey::Words::kAll, found);
  for (const std::string& value : order_->values)
    journey.add_unwritten_words(value, Journey::Words::kTokens, found);
  if (!order_->has_own_body) return found;
  add_body_secret(order_->body, found);
  journey.add_unwritten_words(order_->body, Journey::Words::kTokens, found);
  return found;
}

}  // namespace hello::load::journey
