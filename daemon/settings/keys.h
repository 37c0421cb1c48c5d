#pragma once

#include <toml++/toml.h>

#include "settings/settings.h"

namespace tidemark {

// Converts `document` to Settings. Throws an Error for an unknown key or an invalid value.
Settings read_keys(const toml::table& document);

// Removes unknown keys from saved settings, so that a key which a later version has retired causes no error.
void drop_unknown_keys(toml::table& document);

}  // namespace tidemark
