// The ways to the joint law of functions of a sample.
#pragma once

#include "host/model/joint.hpp"
#include "host/model/sample/sample.hpp"

namespace pirp::model {

/// The exact law by the first way that serves, or the central limit law if the model asks for it.
Joint sample_law(const Instance& instance);

/// Where the forms are of order statistics alone, and their law is within reach.
std::optional<Joint> order_law(const Sample& sample, const std::vector<Form>& forms, const Region& region);

/// Where the sums are independent and their laws have names. `forms` are the sample's, if it has them.
std::optional<Joint> named_law_of_sums(const Sample& sample, const std::optional<std::vector<Form>>& forms);

/// Each statistic is normal given those before it, with the mean and covariance of the delta method.
Joint central_limit_law(const Sample& sample, const Region& region);

/// Fills in Joint::conditions, given each form's value in terms of the outputs.
void label_conditions(const Sample& sample, const std::vector<Form>& forms, const std::vector<Expr>& values,
                      Joint& joint);

}  // namespace pirp::model
