#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"
#include "collector/sink/output.hpp"

namespace hello::sink {

/// A queue of lines in a folder, for one writing and one reading thread. The lines are in numbered files,
/// each written and repaired as the file sink's is. The file `position` says how far they have been consumed.
class SpoolFiles {
 public:
  /// Makes and locks the folder. A file is full at `file_size`. Throws a StartError if the folder is in use,
  /// and a UsageError if it is unusable or holds lines for another topic.
  SpoolFiles(std::string folder, std::string topic, std::uint64_t file_size);
  ~SpoolFiles();

  /// Bytes that have not been consumed. It takes no lock.
  std::uint64_t size() const { return size_; }

  /// For the writer. Returns the problem, or nothing once the lines are synced. It makes a deleted folder
  /// again.
  std::string append(std::string_view lines);

  // For the reader.
  /// The oldest whole lines: about `size` bytes of them, or none if there are none. Throws a UsageError if
  /// they cannot be read now.
  std::string peek(std::size_t size);
  void consume(std::size_t size);
  /// Stops counting the files that someone has deleted to make room, except the one that is being read.
  void forget_deleted();

 private:
  std::string path_of(std::uint64_t number) const;
  /// Makes and locks the folder, and opens `position`. Returns the topic that the folder was last used for.
  std::string claim_folder();
  void write_topic();
  bool holds_folder() const;
  void reclaim_folder();
  void find_files();
  /// Deletes the files that are consumed and full, and saves the position. The caller holds the lock.
  void tidy();

  const std::string folder_;
  const std::string topic_;
  const std::uint64_t file_size_;
  Descriptor lock_;
  Descriptor position_;
  std::unique_ptr<Output> output_;  ///< Of the last file. Only the writer uses it.

  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::uint64_t> sizes_;  ///< Of each file, by number. Never empty.
  std::uint64_t offset_ = 0;                      ///< In the first file.
  std::atomic<std::uint64_t> size_ = 0;
};

}  // namespace hello::sink
