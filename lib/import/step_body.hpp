#pragma once

#include "import/credentials.hpp"
#include "json/value.hpp"

namespace hello::load::import {

/// Gives `step` the member that sends the request's body, in the form that is easiest to edit: `json`,
/// `form`, `multipart`, `body_file` or else `body`. Returns whether that member implies the request's
/// Content-Type.
bool write_body(const RecordedRequest& request, Credentials& credentials, json::Value& step);

}  // namespace hello::load::import
