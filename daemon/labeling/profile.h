#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/run.h"
#include "settings/settings.h"

namespace tidemark {

// Returns std::nullopt if `lab` matches one of `profiles`, and otherwise describes its differences from the nearest.
std::optional<std::string> find_profile_mismatch(const Lab& lab, std::optional<double> benchmark_index,
                                                 std::span<const Profile> profiles);

// Returns the lab's part of a series name, such as "lighthouse moto-g4 simulate 150ms 1638kbps 4x". A CPU factor within
// 10% of a profile's is replaced by that, because some labs calibrate it for each job.
std::string format_lab_name(const Lab& lab, std::string_view runner, std::span<const Profile> profiles);

}  // namespace tidemark
