#pragma once

#include <string>

namespace hello::stats {

/// Something that a run met and that its figures do not show, or a reason not to trust them.
struct Finding {
  enum class Effect {
    kWarns,
    kEndsSearch,  ///< It warns, and no further run could apply the load that it is asked for.
    kFails,
    kCutsShort,  ///< It is why the run is not complete, and it ends a search too.
  };

  std::string code;  ///< Stable, for scripts: `generator_saturated`, `schedule_slipped`, ...
  std::string message;
  Effect effect = Effect::kWarns;
};

}  // namespace hello::stats
