#include "witness.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"
#include "workloads/http/request.hpp"

namespace hello::simulation::users {
namespace {

/// Only a kind of `Request` may name the member.
struct RequestInsider : load::Request {
  static load::PreparedRequest prepared_of(const load::Request& request) {
    return request.*&RequestInsider::prepared_;
  }
};

class Witness final : public load::User {
 public:
  Witness(std::unique_ptr<load::User> real, const net::Simulation& simulation, const Crowd& crowd,
          Visit& visit, Tag tag)
      : real_(std::move(real)), simulation_(simulation), crowd_(crowd), visit_(visit), tag_(tag) {}

  ~Witness() override {
    note_end(kNever);
    visit_.left = simulation_.now();
  }

  load::Action next() override {
    note_end(simulation_.now());
    const load::Action action = real_->next();
    if (std::holds_alternative<load::Send>(action)) visit_.waiting_since = simulation_.now();
    return action;
  }

  load::Turn take_turn(std::uint64_t number) override {
    const load::Turn turn = real_->take_turn(number);
    in_flight_ = &dynamic_cast<load::Request&>(*turn.operations.front());
    tag_.turn = visit_.turns.size();
    visit_.turns.push_back({.step = in_flight_->step,
                            .ready = std::exchange(visit_.waiting_since, kNever),
                            .sent = simulation_.now()});
    add_tag(*in_flight_);
    return turn;
  }

  load::Ended ended() override {
    note_end(simulation_.now());
    return real_->ended();
  }

 private:
  void add_tag(load::Request& operation) {
    load::PreparedRequest prepared = RequestInsider::prepared_of(operation);
    request_ = *prepared.request;
    prepared.request = &request_;
    tag_text_ = tag_.text();
    if (crowd_.traffic == Traffic::kWebSocket) {
      request_.body = http::Body(tag_text_);
    } else {
      request_.headers.add(Tag::kHeader, tag_text_);
    }
    if (crowd_.expects_echo) {
      expectation_ = *prepared.expectation;
      expectation_.body = request_.body;
      prepared.expectation = &expectation_;
    }
    operation.prepare(prepared);
  }

  void note_end(TimePoint noticed) {
    const load::Request* request = std::exchange(in_flight_, nullptr);
    if (request == nullptr) return;
    visit_.turns.back().due = request->attempt.record().due;
    visit_.turns.back().noticed = noticed;
  }

  const std::unique_ptr<load::User> real_;
  const net::Simulation& simulation_;
  const Crowd& crowd_;
  Visit& visit_;
  Tag tag_;
  std::string tag_text_;
  http::ClientRequest request_;
  load::Expectation expectation_;
  load::Request* in_flight_ = nullptr;
};

}  // namespace

Tag Tag::parse(std::string_view text) {
  const auto take = [&] { return static_cast<std::size_t>(to_unsigned(take_until(text, '.')).value()); };
  return {take(), take(), take()};
}

std::string Tag::text() const {
  return fmt::format("{}.{:04}.{:04}", group, visit, turn);
}

std::unique_ptr<load::User> WitnessedWorkload::make_user(UserPlace place) const {
  std::deque<Visit>& visits = trial_.groups[group_].visits;
  const Tag tag{group_, visits.size()};
  visits.push_back({.group = group_, .shard = shard_, .index = place.index, .arrived = simulation_.now()});
  return std::make_unique<Witness>(real_.make_user(place), simulation_, trial_.job.crowds[group_],
                                   visits.back(), tag);
}

}  // namespace hello::simulation::users
