#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "host/api/export_priors.hpp"
#include "host/api/report_members.hpp"
#include "host/io/format/check_report.hpp"
#include "host/io/format/strings.hpp"
#include "host/io/write/atomic_file.hpp"
#include "host/io/write/sampler_priors.hpp"
#include "host/io/write/settings.hpp"
#include "host/io/write/tables.hpp"
#include "pirp/error.hpp"
#include "pirp/io.hpp"
#include "solvers/problem.hpp"

namespace pirp::io {
namespace {

std::string known_extension(std::string_view name, std::string_view extension) {
  constexpr std::array kKnown = {".json", ".csv", ".npz", ".stan", ".py"};
  std::string lower = lower_case(extension);
  if (std::ranges::count(kKnown, lower) == 0) {
    throw InputError(
        fmt::format("{}: the extension picks the format, and must be .json, .csv, .npz, .stan or .py", name));
  }
  return lower;
}

std::string extension_of(const std::string& path) {
  return known_extension(path, std::filesystem::path(path).extension().string());
}

/// What is missing because an earlier command was stopped is no fault of the input.
void throw_if_cut_short(Stop stop) {
  if (stop == Stop::kTimeLimit) throw Stopped{Shortfall::kTimeLimit};
  if (stop == Stop::kInterrupted) throw Stopped{Shortfall::kInterrupted};
}

std::string why_absent(const Limit& limit, Exported prior) {
  if (prior == Exported::kJeffreys) return limit.jeffreys_reason;
  if (prior == Exported::kJoint && limit.limit && limit.reason.empty())
    return "there is no joint prior: it needs nuisance parameters, and a limit that is a density.";
  return fmt::format("there is no {}{}. {}", prior == Exported::kPirp ? "PIRP" : "limit",
                     at_settings(limit.given), limit.reason);
}

/// The report, cut down to one kind of prior.
Report only(Exported prior, const Report& report, const Options& options) {
  Report part = without_members(report);
  if (prior == Exported::kOptimal) {
    part.results = report.results;
    return part;
  }
  part.limits = ExportPriors(report, prior, options).limits();
  for (Limit& limit : part.limits) {
    if (!prior_in(limit, prior)) throw_if_cut_short(limit.stop);
    if (!prior_in(limit, prior)) throw InputError(why_absent(limit, prior));
    for (auto* other : {&limit.pirp, &limit.limit, &limit.jeffreys, &limit.joint}) {
      if (other != &prior_in(limit, prior)) other->reset();
    }
  }
  return part;
}

SamplerPriors::Discrete discrete(const Result& result) {
  const Prior& prior = result.prior;
  std::string title = fmt::format("the optimal prior{}{}", result.name.empty() ? "" : " of " + result.name,
                                  at_settings(result.given, result.n));
  for (const auto& constraint : result.constraints) title += fmt::format(", budget {}", constraint.budget);
  title += result.standard_error
               ? fmt::format(", estimated by a search: information {}, standard error {}, highest R found {}",
                             result.lower, *result.standard_error, result.upper)
               : fmt::format(", lower {}, upper {}", result.lower, result.upper);
  if (!result.converged()) title += ", not converged";
  if (result.covers != Covers::kMatrix) return {title, prior.atoms, prior.weights};
  return {title, {{"row", {prior.rows.begin(), prior.rows.end()}}}, prior.weights};
}

/// Says why a member's limit or PIRP is no density, and adds its atoms if it has any.
void add_collapsed(SamplerPriors& priors, const Limit& limit, Exported prior) {
  const auto& found = prior_in(limit, prior);
  if (!found) {
    priors.why_no_density = why_absent(limit, prior);
    return;
  }
  const std::string title = title_of(prior) + at_settings(limit.given);
  priors.why_no_density = fmt::format("{} lies on a set of dimension {} (regime {}).", title,
                                      found->dimension.value_or(0), name_of(limit.regime));
  if (limit.pirp) priors.why_no_density += " Export the prior named pirp for the paper's.";
  if (!found->weights.empty() && found->density.empty())
    priors.discrete.push_back({title, found->atoms, found->weights});
}

/// Beside the limits, if every member has one. A stop or a refusal costs nothing else.
void add_joint(SamplerPriors& priors, ExportPriors& recorded, const std::vector<Limit>& limits) {
  const auto is_density = [](const Limit& limit) { return limit.limit && limit.limit->atoms.empty(); };
  if (!std::ranges::all_of(limits, is_density) || !recorded.has_continuous_nuisances()) return;
  try {
    for (const Limit& limit : limits) priors.joint.push_back(recorded.density(limit, Exported::kJoint));
  } catch (const InputError& error) {
    priors.why_no_joint = error.what();
  } catch (const Stopped&) {
    priors.why_no_joint = "the run was stopped before it was found.";
  }
  if (!priors.why_no_joint.empty()) priors.joint.clear();
}

void add_continuous(SamplerPriors& priors, const Report& report, Exported prior, const Options& options) {
  ExportPriors recorded(report, prior, options);
  const std::vector<Limit> limits = recorded.limits();
  for (const Limit& limit : limits) {
    const auto& found = prior_in(limit, prior);
    if (!found) throw_if_cut_short(limit.stop);
    if (prior == Exported::kJeffreys || (found && found->atoms.empty())) {
      priors.continuous.push_back(recorded.density(limit, prior));
      continue;
    }
    add_collapsed(priors, limit, prior);
    if (prior != Exported::kDefault) continue;
    try {
      priors.continuous.push_back(recorded.density(limit, Exported::kJeffreys));
      priors.why_no_limit = priors.why_no_density;
    } catch (const InputError& error) {
      priors.why_no_density += fmt::format(" Nor can Jeffreys' prior stand in: {}", error.what());
    }
  }
  if (prior == Exported::kDefault || prior == Exported::kLimit) add_joint(priors, recorded, limits);
}

/// `stop` takes why the densities were given up, if they were.
SamplerPriors for_sampler(const Report& report, const ExportOptions& options, Stop& stop) {
  SamplerPriors priors{report.model};
  for (const Result& result : report.results) {
    if (!result.prior.weights.empty()) priors.discrete.push_back(discrete(result));
  }
  if (priors.discrete.empty() && !report.results.empty()) throw_if_cut_short(report.results[0].stop);
  if (report.model.empty() || options.prior == Exported::kOptimal) {
    priors.why_no_density =
        report.model.empty() ? "a matrix has no continuous prior." : "only the atoms were asked for.";
    return priors;
  }
  const auto needs_density = [&] {
    return priors.discrete.empty() || options.prior == Exported::kPirp ||
           options.prior == Exported::kJeffreys || options.prior == Exported::kJoint;
  };
  try {
    add_continuous(priors, report, options.prior, options);
  } catch (const InputError& error) {
    priors.continuous.clear();
    priors.why_no_density = error.what();
  } catch (const Stopped& stopped) {
    if (needs_density()) throw;
    stop = Verdict(stopped.reason).stop();
    priors.continuous.clear();
    priors.why_no_density = "the run was stopped before it was found.";
  }
  if (priors.continuous.empty()) priors.why_no_limit.clear();
  if (priors.continuous.empty() && needs_density())
    throw InputError("no density can be exported: " + priors.why_no_density);
  return priors;
}

struct Rendered {
  std::optional<std::string> contents;  ///< Nothing if a stop left nothing to write.
  std::string stan_data;                ///< For a second file, if the code does not hold them.
  Stop stop = Stop::kConverged;
};

Rendered render_until_stopped(const Report& report, const std::string& format, const ExportOptions& options,
                              const std::string& data_file = {}) {
  check_report(report);
  const bool continuous = options.prior != Exported::kDefault && options.prior != Exported::kOptimal;
  if (continuous && report.model.empty()) throw InputError("a matrix has no continuous prior");
  if (options.prior == Exported::kOptimal && report.results.empty())
    throw InputError("the result holds no finite-n prior");
  const auto write = [&](const Report& part) {
    return format == ".json" ? to_json(part) : format == ".csv" ? to_csv(part) : to_npz(part);
  };
  Rendered rendered;
  try {
    if (format == ".stan") {
      StanFiles files = to_stan(for_sampler(report, options, rendered.stop), data_file);
      rendered.contents = std::move(files.code);
      rendered.stan_data = std::move(files.data);
    } else if (format == ".py") {
      rendered.contents = to_pymc(for_sampler(report, options, rendered.stop));
    } else {
      rendered.contents =
          options.prior == Exported::kDefault ? write(report) : write(only(options.prior, report, options));
    }
  } catch (const Stopped& stopped) {
    rendered.stop = Verdict(stopped.reason).stop();
  }
  return rendered;
}

/// The user did not name this file, so it may replace only an earlier one of its kind.
void refuse_foreign_data_file(const std::filesystem::path& path) {
  std::error_code unknown;
  if (!std::filesystem::exists(std::filesystem::symlink_status(path, unknown))) return;
  std::string start(kStanDataMark.size(), ' ');
  if (std::filesystem::is_regular_file(path, unknown))
    std::ifstream(path).read(start.data(), std::ssize(start));
  if (start == kStanDataMark) return;
  throw InputError(fmt::format(
      "the prior's data belong in {}, which pirp did not write; move it, or give the Stan file another name",
      path.string()));
}

}  // namespace
}  // namespace pirp::io

namespace pirp {

std::string render(const Report& report, std::string_view extension, const ExportOptions& options) {
  io::Rendered rendered =
      io::render_until_stopped(report, io::known_extension(extension, extension), options);
  if (!rendered.contents) throw InputError("the run was stopped before the prior to export was found");
  if (!rendered.stan_data.empty()) throw InputError("the prior's data need a file of their own, so save it");
  return std::move(*rendered.contents);
}

Stop save(const Report& report, const std::string& path, const ExportOptions& options) {
  const auto data_path = std::filesystem::path(path).replace_extension(".data.json");
  const io::Rendered rendered =
      io::render_until_stopped(report, io::extension_of(path), options, data_path.filename());
  if (!rendered.contents) return rendered.stop;
  // Both are written before either replaces anything, so that a full disk leaves the old pair.
  AtomicFile file(path);
  file.write(*rendered.contents);
  if (!rendered.stan_data.empty()) {
    io::refuse_foreign_data_file(data_path);
    AtomicFile data(data_path);
    data.write(rendered.stan_data);
    data.commit();
  }
  file.commit();
  return rendered.stop;
}

void check_destination(const std::string& path) {
  io::extension_of(path);
  const AtomicFile discarded(path);
}

}  // namespace pirp
