#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

using at::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Product : torch::autograd::Function<Product> {
  static Tensor forward(AutogradContext *context, Tensor left, Tensor right) {
    context->save_for_backward({left, right});
    return left.mul(right);
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    const auto saved = context->get_saved_variables();
    return {apply(gradients[0], saved[1]), apply(gradients[0], saved[0])};
  }
};

struct ScaleGradient : torch::autograd::Function<ScaleGradient> {
  static Tensor forward(AutogradContext *context, Tensor x, Tensor factor) {
    context->save_for_backward({factor});
    return x.view_as(x);
  }

  static variable_list backward(AutogradContext *context, variable_list gradients) {
    return {gradients[0].mul(context->get_saved_variables()[0]), Tensor()};
  }
};

TORCH_LIBRARY(old, library) {
  library.def("scale_gradient", [](Tensor x, Tensor factor) { return ScaleGradient::apply(x, factor); });
  library.def("product", [](Tensor left, Tensor right) { return Product::apply(left, right); });
}
