#pragma once

#include <string>
#include <vector>

#include "import/credentials.hpp"
#include "import/recording.hpp"
#include "json/value.hpp"

namespace hello::load::import {

/// Gives `step` the member that sends the request's body, in the form that is easiest to edit: `json`,
/// `form`, `multipart`, `body_file` or else `body`. Returns whether that member implies the request's
/// Content-Type.
bool write_body(const RecordedRequest& request, Credentials& credentials, json::Value& step);

/// Whether fields of these names go out in this order. A scenario sends the values of one name together.
bool keeps_its_order(const std::vector<std::string>& names);

}  // namespace hello::load::import
