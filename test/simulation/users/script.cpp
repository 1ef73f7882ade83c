#include "script.hpp"

namespace hello::simulation::users {
namespace {

bool was_told_to_wait(const Visit& visit, std::size_t turn) {
  const std::vector<Write>& writes = visit.turns[turn].writes;
  return !writes.empty() && writes.back().piece == Piece::kNotYet;
}

}  // namespace

Script::Script(const Trial& trial, const Visit& visit, std::size_t turn, std::size_t hop, TimePoint now)
    : random_(trial.job.seed, 1 + hop + 4 * (visit.group + 4 * (visit.index + 1000 * turn))) {
  const Crowd& crowd = trial.job.crowds[visit.group];
  const Faults& faults = crowd.faults;
  const auto strikes = [&](double share) {
    return random_.fraction() < share && now >= trial.start + faults.onset;
  };
  longest_pause_ = strikes(faults.trickles) ? trial.job.timeout * 5 / 4 : crowd.lag;
  if (strikes(faults.fails)) mood_ = Mood::kFailing;
  if (strikes(faults.goes_quiet)) mood_ = Mood::kQuiet;
  if (faults.turns_away_one_in > 0 && (visit.index + 1) % faults.turns_away_one_in == 0)
    mood_ = faults.turns_away_silently ? Mood::kSilent : Mood::kRefusing;

  if (mood_ == Mood::kSilent) return;
  if (crowd.has_streams()) {
    plan_stream(crowd);
    return;
  }
  const Step step = crowd.steps.empty() ? Step() : crowd.steps[visit.turns[turn].step];
  if (hop < step.redirects) {
    pieces_ = {Piece::kRedirect};
  } else if (step.is_polled && mood_ == Mood::kQuiet) {
    pieces_ = {Piece::kNotYet};
  } else {
    const bool has_waited_twice =
        turn >= 2 && was_told_to_wait(visit, turn - 1) && was_told_to_wait(visit, turn - 2);
    plan_reply(crowd, step.is_polled && !has_waited_twice && random_.below(2) == 0);
  }
}

void Script::plan_reply(const Crowd& crowd, bool is_pending) {
  const bool is_socket = crowd.traffic == Traffic::kWebSocket;
  if (mood_ == Mood::kQuiet) {
    if (is_socket) endless_ = Piece::kKeepAlive;
  } else if (mood_ != Mood::kWell) {
    pieces_ = {is_socket || (mood_ == Mood::kFailing && random_.below(3) == 0) ? Piece::kBreak
                                                                               : Piece::kError};
  } else {
    if (is_socket && !crowd.expects_echo && random_.below(3) == 0) {
      pieces_.push_back(Piece::kKeepAlive);
      longest_pause_ /= 2;
    }
    pieces_.push_back(is_pending ? Piece::kNotYet : Piece::kReply);
  }
}

void Script::plan_stream(const Crowd& crowd) {
  if (mood_ == Mood::kRefusing || (mood_ == Mood::kFailing && random_.below(2) == 0)) {
    endless_ = Piece::kErrorText;
    return;
  }
  const bool is_chat = crowd.traffic == Traffic::kChat;
  const Piece content = is_chat ? Piece::kText : Piece::kMessage;
  const std::uint64_t whole = crowd.messages > 0 ? crowd.messages : 6;
  if (is_chat && random_.below(2) == 0) {
    pieces_.push_back(Piece::kMessage);
    longest_pause_ = longest_pause_ * 9 / 10;
  }
  pieces_.insert(pieces_.end(), mood_ == Mood::kWell ? whole : random_.below(2) * random_.below(whole),
                 content);
  if (mood_ == Mood::kFailing) {
    pieces_.push_back(Piece::kBreak);
  } else if (mood_ == Mood::kQuiet) {
    if (crowd.traffic != Traffic::kGrpc && random_.below(3) > 0)
      endless_ = is_chat && random_.below(2) == 0 ? Piece::kMessage : Piece::kKeepAlive;
  } else if (crowd.messages == 0) {
    endless_ = content;
  } else {
    if (is_chat) pieces_.push_back(Piece::kLastMessage);
    pieces_.push_back(Piece::kEnd);
  }
}

std::optional<Script::Line> Script::next() {
  const std::optional<Piece> piece = position_ < pieces_.size() ? pieces_[position_++] : endless_;
  if (!piece) return std::nullopt;
  const Duration longest = piece == Piece::kLastMessage || piece == Piece::kEnd ? 5ms : longest_pause_;
  return Line{from_seconds(to_seconds(longest) * (0.3 + 0.7 * random_.fraction())), *piece};
}

}  // namespace hello::simulation::users
