! A module's procedures, an inner one, and regions. Prints whether it is being recorded.
module heat_solver
  implicit none
contains
  subroutine relax(grid, sweeps)
    real(8), intent(inout) :: grid(:)
    integer, intent(in) :: sweeps
    integer :: sweep, i

    do sweep = 1, sweeps
      do i = 2, size(grid)
        grid(i) = (grid(i) + grid(i - 1)) / 2 + 1
      end do
    end do
  end subroutine
end module

program solver
  use causeway
  use heat_solver
  implicit none
  character(32) :: padded = "step"
  real(8) :: grid(10000) = 0
  integer :: step

  call cw_region_push("solve")
  do step = 1, 5
    if (step == 5) call cw_pause()
    call cw_region_push(padded)
    call relax(grid, 1000)
    call cw_region_pop()
    call cw_resume()
    call cw_counter("residual", real(step, 8))
    call cw_progress("steps")
  end do
  call cw_region_pop()
  print "(l1, l2)", cw_is_present(), grid(100) > 0
end program
