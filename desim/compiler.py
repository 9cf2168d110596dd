"""Numba's compiler, with less to do. Numba would take twice as long, for code that is no faster."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Numba's passes for closures, array expressions and letting go of arrays. Most functions have none.
_SELDOM_NEEDED = {"with_lifting", "inline_closure_likes", "inline_overloads", "nopython_rewrites"}
_SELDOM_NEEDED |= {"ir_legalization"}


class _KernelLibrary(JITCodeLibrary):
    """A kernel with all that it calls, optimised once as a whole."""

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(_tidied(module, self.codegen))

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:
                # An internal one would keep its name, and stand in for users' copies of it.
                function.linkage = "private"
        builder = _pass_builder(self.codegen)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _InnerLibrary(JITCodeLibrary):
    """Code that is only ever linked into a kernel, which optimises it there.

    Numba would also link, optimise and make machine code of it at each level of calls on the way.
    """

    attribute = "noinline"  # Time to optimise grows faster than a function's length.

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.parts: list[Any] = []
        self.callees: dict[Any, None] = {}

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if function.blocks and not function.linkage:
                function.attributes.add(self.attribute)
        self.parts.append(_tidied(llvm.parse_assembly(str(module)), self.codegen))
        # Numba looks up the function's environment in the machine code.
        shared = (str(each) for each in module.global_values if each.linkage == "common")
        self._final_module.link_in(llvm.parse_assembly("".join(shared)))

    def add_linking_library(self, library: Any) -> None:
        self.callees[library] = None

    def _optimize_final_module(self) -> None:
        pass

    def _get_module_for_linking(self) -> Any:
        libraries, whole = [self], llvm.parse_assembly("")
        for library in libraries:
            if isinstance(library, _InnerLibrary):
                libraries += [each for each in library.callees if each not in libraries]
                for part in library.parts:
                    whole.link_in(part, preserve=True)
        for library in libraries:  # These give only what is called by now.
            if not isinstance(library, _InnerLibrary):
                whole.link_in(library._get_module_for_linking(), preserve=True)
        for function in whole.functions:
            if not function.is_declaration and function.linkage == llvm.Linkage.external:
                function.linkage = "linkonce_odr"
        return whole


class _InlineLibrary(_InnerLibrary):
    attribute = "alwaysinline"


class KernelCompiler(Compiler):
    library: Any = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        encloses = any(isinstance(each, CodeType) for each in function.__code__.co_consts)
        self.skipped = () if encloses or self.state.flags.nrt else _SELDOM_NEEDED
        with _no_collections():
            return super().compile_extra(function)

    # Python keeps frames in small blocks, and maps one afresh for each call across a block's end.
    # A huge frame gets a block with room for all of Numba's, which saves a tenth of the time.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=2**15)

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].name() not in self.skipped]
        pipeline.finalize()
        return [pipeline]


class InnerCompiler(KernelCompiler):
    library = _InnerLibrary


class InlineCompiler(KernelCompiler):
    library = _InlineLibrary


def _pass_builder(codegen: Any) -> Any:
    """Higher levels take twice as long, and gain nothing on code that is mostly branches."""
    options = llvm.create_pipeline_tuning_options(speed_level=1)
    options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
    return llvm.create_pass_builder(codegen._tm, options)


def _tidied(module: Any, codegen: Any) -> Any:
    module.data_layout = str(codegen.target_data)
    passes = llvm.create_new_module_pass_manager()
    passes.add_mem_copy_opt_pass()  # Without it, records are copied byte by byte.
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_simplify_cfg_pass()
    passes.add_refprune_pass()
    passes.run(module, _pass_builder(codegen))
    return module


@contextmanager
def _no_collections() -> Iterator[None]:
    """Compiling makes millions of objects, and most of them last."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # They are now of the oldest generation, which is seldom searched.
        if collecting:
            gc.enable()
