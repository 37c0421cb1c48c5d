#pragma once

#include <string>
#include <string_view>

namespace tidemark {

// All uploaded text passes through one of these functions, or escape_control_characters(), before output.

// Returns `text` as one word of a POSIX shell.
std::string quote_for_shell(std::string_view text);

// For HTML and XML, in content or a quoted attribute.
std::string escape_markup(std::string_view text);

// For one line or table cell. The result renders no link, mention, emphasis or tag.
std::string escape_markdown(std::string_view text);

// For the path or fragment of a URL. Slashes stay.
std::string escape_url_path(std::string_view text);

// Returns one field, which a spreadsheet will not evaluate as a formula.
std::string escape_csv(std::string_view text);

}  // namespace tidemark
