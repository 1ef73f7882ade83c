#pragma once

#include <string>
#include <utility>

#include "results/finding_codes.hpp"

namespace hello::stats {

/// Something that a run met and that its figures do not show, or a reason not to trust them.
struct Finding {
  enum class Effect {
    kWarns,
    kEndsSearch,  ///< It warns, and no further run could apply the load that it is asked for.
    kFails,
    kCutsShort,  ///< It is why the run is not complete, and it ends a search too.
  };

  Finding() = default;
  Finding(FindingCode known, std::string sentence, Effect its_effect = Effect::kWarns)
      : code(known.text), message(std::move(sentence)), effect(its_effect) {}

  std::string code;  ///< Stable, for scripts. A saved result may have one that this version does not know.
  std::string message;
  Effect effect = Effect::kWarns;
};

}  // namespace hello::stats
