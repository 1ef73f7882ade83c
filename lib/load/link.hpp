#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>
#include <vector>

#include "http/client/http_client.hpp"
#include "load/recorder.hpp"
#include "load/workload.hpp"

namespace hello::load {

class Link;

using InFlightHook = boost::intrusive::list_base_hook<boost::intrusive::tag<struct InFlightTag>>;

/// A place for one request in flight: its user, its check and its times.
class Lane final : public http::Call, public InFlightHook {
 public:
  Lane(Link& link, std::unique_ptr<User> user) : link_(link), user_(std::move(user)) {}

  Link& link() { return link_; }
  const Recorder::Request& times() const { return times_; }

 private:
  friend class Link;

  void on_status(int status) override { check_.on_status(status); }
  void on_field(std::string_view name, std::string_view value) override { check_.on_field(name, value); }
  void on_body(std::string_view piece) override { check_.on_body(piece); }
  void on_complete(TimePoint now) override;
  void on_failure(const http::Failure& failure) override;
  void on_unprocessed() override;

  void record_failure(std::string_view cause, const std::function<Mismatch()>& explain, TimePoint now);
  void record_timeout(TimePoint now);

  Link& link_;
  std::unique_ptr<User> user_;
  PreparedRequest turn_;
  Recorder::Request times_;
  ResponseCheck check_;
};

/// One of the connections that were asked for, kept open for the whole run, with its lanes. It sees to it
/// that each request it starts is recorded exactly once.
class Link final : private http::HttpClient::Observer {
 public:
  class Owner {
   public:
    virtual void on_opened(Link& link) = 0;
    virtual void on_open_failed(Link& link, const http::Failure& failure) = 0;
    virtual void on_closed(Link& link) = 0;
    /// Requests may have ended, and more may be started.
    virtual void on_ready(Link& link, TimePoint now) = 0;

   protected:
    ~Owner() = default;
  };

  /// What all links of a thread share.
  struct Context {
    net::EventLoop& loop;
    http::Target& target;
    Recorder& recorder;
    Owner& owner;
    const std::vector<std::string>& secrets;
    bool open_loop;
    boost::intrusive::list<Lane, boost::intrusive::base_hook<InFlightHook>> in_flight;  ///< Oldest first.
  };

  Link(Context& context, std::vector<std::unique_ptr<User>> users);

  void connect();
  /// For good.
  void close();

  bool can_start() const { return !free_.empty() && (client_.can_send() || dormant_); }
  bool is_idle() const { return free_.size() == lanes_.size(); }
  /// `due` is where its latency counts from. It is written at the next `flush`.
  void start(std::uint64_t number, TimePoint due, TimePoint now);
  void flush() { client_.flush(); }

  void time_out(Lane& lane, TimePoint now);
  /// Records a request that failed for want of a connection. It needs a free lane.
  void fail_unconnected(std::uint64_t number, TimePoint due, const http::Failure& failure, TimePoint now);
  bool has_free_lane() const { return !free_.empty(); }

  /// When its last connection ended, during the `on_ready` that follows reconnecting.
  std::optional<TimePoint> waiting_since() const { return waiting_since_; }
  std::uint64_t attempts() const { return attempts_; }
  bool never_served() const { return responses_ == 0 && (!ever_open_ || ever_used_); }
  const http::HttpClient& client() const { return client_; }

  bool queued = false;  ///< For the owner's own list.

 private:
  friend class Lane;

  void on_open(const http::HttpClient::Opening& opening) override;
  void on_open_failed(const http::Failure& failure) override;
  void on_progress(TimePoint now) override;
  void on_closed() override;

  Lane& prepare(std::uint64_t number, TimePoint due, TimePoint now);
  void send(Lane& lane);
  void release(Lane& lane);
  void reconnect_later();

  Context& context_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Lane*> free_;
  std::vector<Lane*> to_resend_;
  http::HttpClient client_;
  net::Timer reconnect_;
  Duration backoff_{};
  TimePoint opened_at_;
  std::optional<TimePoint> waiting_since_;
  std::uint64_t attempts_ = 0;
  std::uint64_t responses_ = 0;
  std::uint64_t responses_at_open_ = 0;
  std::size_t fruitless_resends_ = 0;
  bool ever_open_ = false;
  bool ever_used_ = false;
  bool used_since_open_ = false;
  bool dormant_ = false;  ///< It connects when its next request is due.
  bool closed_for_good_ = false;
};

}  // namespace hello::load
