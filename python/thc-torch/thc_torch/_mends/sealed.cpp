// Reaches what two kinds of node have saved, and do not show to Python. It needs -fno-access-control.

#include <Python.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/csrc/autograd/functions/tensor.h>
#include <torch/csrc/autograd/python_cpp_function.h>
#include <torch/csrc/autograd/saved_variable_hooks.h>

namespace {

using namespace torch::autograd;

// As in saved.py. To hand Python the slots instead would need the very pybind11 flags that PyTorch was built with.
struct Alias : SavedVariableHooks {
  at::Tensor alias;
  int64_t version = 0;

  void call_pack_hook(const at::Tensor &tensor) override {
    alias = tensor.detach();
    version = tensor._version();
  }

  at::Tensor call_unpack_hook() override {
    TORCH_CHECK(alias._version() == version,
                "a variable needed for gradient computation has been modified by an inplace operation");
    return alias;
  }
};

// The node of a Function has the same layout whatever the Function.
struct AnyFunction;

template <typename Kind>
Kind &node_in(PyObject *object) {
  return static_cast<Kind &>(*reinterpret_cast<THPCppFunction *>(object)->cdata);
}

}  // namespace

extern "C" PyObject *wrapped_node(PyObject *node) {
  HANDLE_TH_ERRORS
  return functionToPyObject(node_in<CopySlices>(node).fn);
  END_HANDLE_TH_ERRORS
}

extern "C" PyObject *keep_aliases(PyObject *node) {
  HANDLE_TH_ERRORS
  AutogradContext &context = node_in<CppNode<AnyFunction>>(node).ctx_;
  for (const SavedVariable &slot : context.saved_variables_) {
    if (slot.hooks_) Py_RETURN_FALSE;
  }
  // It throws if they were freed or spoilt.
  const variable_list values = context.get_saved_variables();
  for (size_t i = 0; i < values.size(); i++) {
    if (values[i].defined()) context.saved_variables_[i].register_hooks(std::make_unique<Alias>());
  }
  return PyBool_FromLong(!values.empty());
  END_HANDLE_TH_ERRORS
}
