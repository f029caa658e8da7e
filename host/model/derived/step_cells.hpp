// A step function of a continuous statistic is a function of the cell that the statistic lies in. So the
// cell's number joins the chain as a count, with its masses from the tails, and the statistic follows it,
// conditioned on the cell. Where nothing else needs the statistic, it then drops out.
#pragma once

#include "host/model/joint.hpp"

namespace pirp::model {

/// Adds such counts for the statistic that is this function, and returns it as a function of counts alone.
/// Throws InputError if it is no step function, or if its steps cannot be found.
Expr with_cells(Joint& joint, const Statistic& statistic, Expr function, const Region& region);

/// Notes the function's steps among the transitions of the laws of the statistics that it uses.
void note_steps(Joint& joint, const Expr& function, const Region& region);

}  // namespace pirp::model
