#pragma once

#include "notif/yang/context.hpp"

namespace hello::notif::yang {

/// Mends two kinds of leafref that libyang 2.1 compiles, and crashes on when it reads a value:
/// - One in a union inside a union has no plug-in. It gets that of `model`, a sound leafref to a string.
/// - A circle that leads through a union never ends. The leafref that closes it is made to take any string.
void mend_leafrefs(const Context& context, const lysc_type_leafref& model);

}  // namespace hello::notif::yang
