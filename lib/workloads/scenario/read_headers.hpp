#pragma once

#include "http/header_claims.hpp"
#include "workloads/scenario/reader.hpp"

// A step's own `headers`. Each function throws a UsageError that names the node at fault.

namespace hello::load::scenario {

struct OwnHeaders {
  http::Headers
      written;  ///< As in the file, with `:authority` as Host. They replace those of the command line.
  http::HeaderClaims claims;
};

/// Adds to the current step the headers that are sent as they are written.
OwnHeaders read_headers(Reader& reader, const Node& step);

/// Makes the current step agree with `claims`, or refuses them as false. Call it when the body has been read.
void follow_claims(Reader& reader, const Node& step, const http::HeaderClaims& claims);

}  // namespace hello::load::scenario
