#include "load/link.hpp"

#include "base/secrets.hpp"

namespace hello::load {
namespace {

using namespace std::chrono_literals;

constexpr Duration kShortestBackoff = 5ms;
constexpr Duration kLongestBackoff = 500ms;

/// A server that turns away each lane's request this often, and answers none, is not going to.
constexpr std::size_t kMostResends = 8;

}  // namespace

void Lane::on_complete(TimePoint now) {
  Link::Context& context = link_.context_;
  ++link_.responses_;
  link_.fruitless_resends_ = 0;
  if (now - times_.sent > context.target.settings.timeout) return record_timeout(now);
  if (const std::string_view cause = check_.verdict(); !cause.empty()) {
    return record_failure(
        cause, [this] { return check_.explain(); }, now);
  }
  if (const auto failure = user_->check(check_)) {
    return record_failure(
        failure->cause, [&] { return failure->mismatch; }, now);
  }
  context.recorder.valid(times_, check_.status(), transfer.upload.sent, check_.body_size(), now);
  link_.release(*this);
}

void Lane::on_failure(const http::Failure& failure) {
  if (failure.cause == "timeout") return record_timeout(Clock::now());
  record_failure(
      failure.cause,
      [&] {
        return Mismatch{"a complete response", failure.detail};
      },
      Clock::now());
}

void Lane::on_unprocessed() {
  if (++link_.fruitless_resends_ > kMostResends * link_.lanes_.size()) {
    return on_failure({"closed", "the server keeps turning the request away unread"});
  }
  link_.to_resend_.push_back(this);
}

void Lane::record_failure(std::string_view cause, const std::function<Mismatch()>& explain, TimePoint now) {
  const auto explain_safely = [&] {
    Mismatch mismatch = explain();
    for (const auto& secrets : {link_.context_.secrets, user_->secrets()}) {
      strike_out(mismatch.expected, secrets);
      strike_out(mismatch.got, secrets);
    }
    return Mismatch{without_secrets(mismatch.expected), without_secrets(mismatch.got)};
  };
  link_.context_.recorder.failed(times_, check_.status(), cause, explain_safely, now);
  link_.release(*this);
}

void Lane::record_timeout(TimePoint now) {
  const std::string detail = check_.status() == 0
                                 ? "nothing"
                                 : "a header and " + format_size(check_.body_size()) + " of body by then";
  link_.context_.recorder.timed_out(times_, link_.context_.target.settings.timeout, detail, now);
  link_.release(*this);
}

Link::Link(Context& context, std::vector<std::unique_ptr<User>> users)
    : context_(context),
      client_(context.loop, context.target, *this),
      reconnect_(context.loop, [this] { connect(); }) {
  for (auto& user : users) {
    free_.push_back(lanes_.emplace_back(std::make_unique<Lane>(*this, std::move(user))).get());
  }
}

void Link::connect() {
  if (closed_for_good_) return;
  ++attempts_;
  client_.connect();
}

void Link::close() {
  closed_for_good_ = true;
  dormant_ = false;
  reconnect_.cancel();
  const bool was_open = client_.is_open();
  client_.close();
  if (was_open) context_.owner.on_closed(*this);
}

Lane& Link::prepare(std::uint64_t number, TimePoint due, TimePoint now) {
  Lane& lane = *free_.back();
  free_.pop_back();
  lane.user_->next();
  lane.turn_ = lane.user_->prepare(number);
  lane.times_ = {due, now, lane.turn_.step};
  lane.check_.begin(*lane.turn_.expectation);
  context_.in_flight.push_back(lane);
  return lane;
}

void Link::start(std::uint64_t number, TimePoint due, TimePoint now) {
  Lane& lane = prepare(number, due, now);
  if (!std::exchange(dormant_, false)) return send(lane);
  to_resend_.push_back(&lane);
  connect();
}

void Link::send(Lane& lane) {
  ever_used_ = used_since_open_ = true;
  client_.send(lane, *lane.turn_.request);
}

void Link::release(Lane& lane) {
  context_.in_flight.erase(context_.in_flight.iterator_to(lane));
  free_.push_back(&lane);
}

void Link::time_out(Lane& lane, TimePoint now) {
  if (std::erase(to_resend_, &lane) == 0) client_.cancel(lane);
  lane.record_timeout(now);
}

void Link::fail_unconnected(std::uint64_t number, TimePoint due, const http::Failure& failure,
                            TimePoint now) {
  prepare(number, due, now)
      .record_failure(
          failure.cause,
          [&] {
            return Mismatch{"a connection", failure.detail};
          },
          now);
}

void Link::on_open(const http::HttpClient::Opening& opening) {
  context_.recorder.opened(opening);
  ever_open_ = true;
  used_since_open_ = false;
  responses_at_open_ = responses_;
  opened_at_ = Clock::now();
  context_.owner.on_opened(*this);
  on_progress(opened_at_);
  waiting_since_.reset();
}

void Link::on_open_failed(const http::Failure& failure) {
  context_.recorder.open_failed();
  waiting_since_.reset();
  for (Lane* lane : std::exchange(to_resend_, {})) lane->on_failure(failure);
  reconnect_later();
  context_.owner.on_open_failed(*this, failure);
}

void Link::on_progress(TimePoint now) {
  if (!to_resend_.empty()) {
    while (!to_resend_.empty() && client_.can_send()) {
      Lane& lane = *to_resend_.front();
      to_resend_.erase(to_resend_.begin());
      send(lane);
    }
    flush();
  }
  context_.owner.on_ready(*this, now);
}

void Link::on_closed() {
  const TimePoint now = Clock::now();
  context_.owner.on_closed(*this);
  // Where each request takes a new connection, opening it ahead of time would hide that cost, and would block
  // a server that takes one connection at a time.
  if (context_.open_loop && responses_ == responses_at_open_ + 1 && is_idle()) {
    dormant_ = true;
    return context_.owner.on_ready(*this, now);
  }
  context_.owner.on_ready(*this, now);
  // A server that drops unused connections at once must not be hammered.
  if (!used_since_open_ && now - opened_at_ < kLongestBackoff) return reconnect_later();
  backoff_ = {};
  waiting_since_ = now;
  connect();
}

void Link::reconnect_later() {
  backoff_ = std::clamp(backoff_ * 2, kShortestBackoff, kLongestBackoff);
  if (!closed_for_good_) reconnect_.start_after(backoff_);
}

}  // namespace hello::load
