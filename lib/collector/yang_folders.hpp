#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "collector/settings.hpp"

namespace boost::asio {
class thread_pool;
}

namespace hello::notif {
class Schema;
}

namespace hello::server {

/// The modules of each network. They load on a thread of their own, while the server receives. Any thread may
/// call any method.
class YangFolders {
 public:
  struct Modules {
    std::shared_ptr<const notif::Schema> schema;  ///< Null for a device that has no folder.
    std::string why_missing;                      ///< Set if it has a folder that is not loaded.
    bool is_pending = false;                      ///< The first loading of that folder has not ended.
  };

  /// Begins to load them.
  explicit YangFolders(std::vector<YangFolder> folders);
  ~YangFolders();

  /// Whether the first loading is under way. Once false, it stays so.
  bool is_loading() const;
  /// Waits for the first loading, at most for `time`. Throws a UsageError if a folder has failed.
  void await_failure(Duration time) const;

  /// Those of the narrowest network that holds `peer`. With `waits`, they are pending only after `stop`.
  Modules find(std::string_view peer, bool waits) const;

  /// Begins to load them again. Each folder's old modules stay in use until it has succeeded.
  void reload();
  /// Ends any loading, and any wait for it.
  void stop();

  /// Why a folder has no modules, or nothing.
  std::string problem() const;

 private:
  void load_all();
  void load(const std::string& path);
  std::string problem_locked() const;

  std::vector<YangFolder> folders_;  ///< The narrowest network first.
  std::stop_source stop_;

  mutable std::mutex mutex_;
  mutable std::condition_variable loaded_;
  std::map<std::string, Modules> by_path_;
  bool is_loading_ = true;
  bool is_load_queued_ = false;

  std::unique_ptr<boost::asio::thread_pool> loader_;
};

}  // namespace hello::server
