#pragma once

#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "live/line.hpp"

namespace hello::live {

/// Draws in place on the terminal of standard error.
///
/// The rows are drawn below the cursor, which stays on an empty line above them. So their position need not
/// be remembered when the terminal rewraps them, and what someone else prints is never erased. No mode of the
/// terminal outlasts a write, so it works as before however the process ends.
class Terminal {
 public:
  Terminal();

  /// Whether standard error is a terminal that can move its cursor.
  bool exists() const { return exists_; }

  /// False while this process is a background job, or while another run draws on the same terminal.
  bool may_draw() const;

  /// The room for `draw`, as it is now.
  Screen screen() const;

  void draw(const std::vector<std::string>& rows);

  /// Erases everything below the cursor. With `whole_line`, also what was typed on its line, such as `^C`.
  void erase(bool whole_line);

 private:
  const bool exists_;
  Screen abilities_;
  Descriptor lock_;
  bool has_drawn_ = false;
};

}  // namespace hello::live
