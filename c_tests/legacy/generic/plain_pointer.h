static_assert(std::is_same<decltype(THCTensor_(data)(nullptr, nullptr)), real *>::value, "templates can deduce `real`");
