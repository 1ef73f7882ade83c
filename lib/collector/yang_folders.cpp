#include "collector/yang_folders.hpp"

#include <glog/logging.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <set>
#include <thread>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "notif/schema.hpp"
#include "server/thread_priority.hpp"

namespace hello::server {
namespace {

using udp_notif::Address;

bool is_narrower(const YangFolder& one, const YangFolder& other) {
  const auto width = [](const YangFolder& folder) {
    if (!folder.network) return std::pair(true, Address{});
    const auto& [first, last] = *folder.network;
    return std::pair(false, Address{first.high ^ last.high, first.low ^ last.low});
  };
  return width(one) < width(other);
}

}  // namespace

YangFolders::YangFolders(std::vector<YangFolder> folders)
    : folders_(std::move(folders)), loader_(std::make_unique<boost::asio::thread_pool>(1)) {
  std::ranges::sort(folders_, is_narrower);
  boost::asio::post(*loader_, [] { lower_thread_priority(5); });
  reload();
}

YangFolders::~YangFolders() {
  stop();
  loader_.reset();
}

bool YangFolders::is_loading() const {
  const std::lock_guard lock(mutex_);
  return is_loading_;
}

void YangFolders::await_failure(Duration time) const {
  std::unique_lock lock(mutex_);
  loaded_.wait_for(lock, time, [&] { return !is_loading_; });
  if (const std::string cause = problem_locked(); !cause.empty()) throw UsageError(cause);
}

YangFolders::Modules YangFolders::find(std::string_view peer, bool waits) const {
  const auto address =
      folders_.front().network ? Address::parse(peer.substr(0, peer.find('%'))) : std::nullopt;
  const auto folder = std::ranges::find_if(folders_, [&](const YangFolder& each) {
    return !each.network || (address && each.network->contains(*address));
  });
  if (folder == folders_.end()) return {};
  std::unique_lock lock(mutex_);
  if (waits) loaded_.wait(lock, [&] { return !is_loading_; });
  const auto found = by_path_.find(folder->path);
  return found != by_path_.end()
             ? found->second
             : Modules{nullptr, "the server stopped before the modules had loaded", /*is_pending=*/true};
}

void YangFolders::reload() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(is_load_queued_, true)) boost::asio::post(*loader_, [this] { load_all(); });
}

void YangFolders::stop() {
  stop_.request_stop();
  const std::lock_guard lock(mutex_);
  is_loading_ = false;
  loaded_.notify_all();
}

std::string YangFolders::problem() const {
  const std::lock_guard lock(mutex_);
  return problem_locked();
}

std::string YangFolders::problem_locked() const {
  const auto failed = std::ranges::find_if(by_path_, [](const auto& entry) { return !entry.second.schema; });
  return failed == by_path_.end() ? "" : failed->second.why_missing;
}

void YangFolders::load_all() {
  std::unique_lock lock(mutex_);
  is_load_queued_ = false;
  lock.unlock();
  std::set<std::string> done;
  for (const YangFolder& folder : folders_) {
    if (!stop_.stop_requested() && done.insert(folder.path).second) load(folder.path);
  }
  lock.lock();
  is_loading_ = false;
  loaded_.notify_all();
}

void YangFolders::load(const std::string& path) {
  std::shared_ptr<const notif::Schema> schema;
  try {
    schema = notif::load_schema(path, stop_.get_token());
  } catch (const std::exception& error) {
    if (stop_.stop_requested()) return;
    const std::lock_guard lock(mutex_);
    Modules& modules = by_path_[path];
    if (!modules.schema) modules.why_missing = printable(error.what(), 1000);
    LOG(ERROR) << (modules.schema ? "Keeping the old YANG modules: " : "No YANG modules: ") << error.what();
    return;
  }
  for (const std::string& line : schema->waived()) LOG(WARNING) << "Not checking the pattern in " << line;
  for (const std::string& line : schema->skipped()) LOG(WARNING) << "Skipped " << line;
  std::unique_lock lock(mutex_);
  const Modules old = std::exchange(by_path_[path], {schema});
  lock.unlock();
  LOG(INFO) << "YANG modules loaded: " << schema->module_count()
            << ". Files skipped: " << schema->skipped().size() << ". Folder: " << path;
  // Freeing modules takes long, so it must not fall to an event loop.
  while (old.schema.use_count() > 1) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace hello::server
