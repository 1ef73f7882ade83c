#pragma once

#include "net/event_loop.hpp"
#include "workloads/http/request.hpp"
#include "workloads/http/stream_reader.hpp"

namespace hello::load {

stats::FigureIndex declare_messages(stats::Figures& figures);

struct StreamFigures {
  explicit StreamFigures(stats::Figures& figures)
      : messages(declare_messages(figures)),
        first_message(declare(figures, {"first_message", "First message"})),
        gap(declare(figures, {"gap", "Gap"})) {}

  /// `count` messages have come together. `previous` is when the last came before them, or kNever.
  void note_messages(Recorder& recorder, const RequestRecord& stream, std::uint32_t count, TimePoint previous,
                     TimePoint now) const;

  stats::FigureIndex messages;
  stats::FigureIndex first_message;
  stats::FigureIndex gap;  ///< Between one message of a stream and the next.
};

/// A request whose response is a stream of messages. `--timeout` bounds each silence and not the whole
/// response.
class Stream : public Request {
 public:
  /// All arguments outlive it.
  Stream(const RequestBasis& basis, Sender& sender, StreamReader& reader, const StreamFigures& figures)
      : Request(basis, sender), reader_(reader), figures_(figures) {}

  void start(TimePoint now) override;
  void wind_down() override;
  void cut_off(TimePoint now) override;

 protected:
  enum class Fate { kCompleted, kLeftOpen, kGivenUp };

  /// Returns whether the piece of the body in which this was found ends a silence.
  virtual bool on_found(const StreamReader::Found& /*found*/, TimePoint /*now*/) { return true; }
  /// For a stream that has shown no fault, just before its attempt ends, if its times are to be recorded.
  virtual void on_fate(Fate /*fate*/, TimePoint /*now*/) {}

 private:
  void on_body(std::string_view piece) override;
  void on_alive() override;
  void on_complete(const http::Completion& completion) override;
  void end_as_late(TimePoint now) override;

  bool has_wrong_header() const;
  std::optional<CheckFailure> fault(bool has_ended) const;
  void review_soon();
  void review();
  void stop_listening(Fate fate, TimePoint now);
  void close(TimePoint now);

  StreamReader& reader_;
  const StreamFigures& figures_;
  TimePoint last_message_ = kNever;
  std::uint64_t bytes_in_window_ = 0;
  bool is_broken_ = false;
  bool was_probed_ = false;
  /// The callbacks of `Call` may not cancel it, so that is left to the loop.
  std::optional<net::Timer> review_;
};

}  // namespace hello::load
