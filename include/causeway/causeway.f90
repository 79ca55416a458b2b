! Marks the parts of a Fortran program that matter to you, for `causeway run` to record.
! For Fortran 2003 or later. SPDX-License-Identifier: MIT
!
! Compile this file along with your program, and `use causeway`. There is no library to link, but
! before glibc 2.34 add -ldl. Outside Causeway the calls do nothing. Trailing blanks are cut from names.
module causeway
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: cw_is_present, cw_region_push, cw_region_pop, cw_counter, cw_progress, cw_pause, cw_resume

  ! The start of struct cw_api in causeway.h.
  type, bind(c) :: table
    integer(c_size_t) :: size
    type(c_funptr) :: region_push, region_pop, region_push_with, range_begin, range_end
    type(c_funptr) :: counter, progress, latency_begin, latency_end, set_paused
  end type

  abstract interface
    subroutine takes_nothing() bind(c)
    end subroutine

    subroutine takes_name(name) bind(c)
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine

    subroutine takes_name_and_value(name, amount) bind(c)
      import :: c_char, c_double
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: amount
    end subroutine

    subroutine takes_switch(is_on) bind(c)
      import :: c_int
      integer(c_int), value :: is_on
    end subroutine
  end interface

  interface
    type(c_ptr) function dlsym(handle, name) bind(c)
      import :: c_char, c_ptr
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
    end function
  end interface

  ! Threads may race to set these, and all set the same.
  type(table), pointer, volatile :: api => null()
  logical, volatile :: has_looked = .false.

contains

  logical function cw_is_present()
    type(table), pointer :: found
    type(c_ptr) :: address

    if (.not. has_looked) then
      address = dlsym(c_null_ptr, "cw_runtime_api" // c_null_char)
      if (c_associated(address)) then
        call c_f_pointer(address, found)
        api => found
      end if
      has_looked = .true.
    end if
    cw_is_present = associated(api)
  end function

  subroutine pass_name(function, name)
    type(c_funptr), value :: function
    character(*), intent(in) :: name
    procedure(takes_name), pointer :: call_it
    character(kind=c_char, len=len_trim(name) + 1) :: text

    text = name
    text(len(text):) = c_null_char
    call c_f_procpointer(function, call_it)
    call call_it(text)
  end subroutine

  subroutine cw_region_push(name)
    character(*), intent(in) :: name

    if (cw_is_present()) call pass_name(api%region_push, name)
  end subroutine

  subroutine cw_region_pop()
    procedure(takes_nothing), pointer :: call_it

    if (.not. cw_is_present()) return
    call c_f_procpointer(api%region_pop, call_it)
    call call_it()
  end subroutine

  subroutine cw_progress(name)
    character(*), intent(in) :: name

    if (cw_is_present()) call pass_name(api%progress, name)
  end subroutine

  subroutine cw_counter(name, amount)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: amount
    procedure(takes_name_and_value), pointer :: call_it

    if (.not. cw_is_present()) return
    call c_f_procpointer(api%counter, call_it)
    call call_it(trim(name) // c_null_char, amount)
  end subroutine

  subroutine set_paused(is_paused)
    integer(c_int), intent(in) :: is_paused
    procedure(takes_switch), pointer :: call_it

    if (.not. cw_is_present()) return
    call c_f_procpointer(api%set_paused, call_it)
    call call_it(is_paused)
  end subroutine

  subroutine cw_pause()
    call set_paused(1_c_int)
  end subroutine

  subroutine cw_resume()
    call set_paused(0_c_int)
  end subroutine
end module
