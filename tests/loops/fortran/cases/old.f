C     Fixed form, with a COMMON block that two procedures name apart.
      SUBROUTINE OLD(N, X)
      DOUBLE PRECISION X(N), A(40,40), B(40,40), SUM, WORK(3)
      COMMON /BLOCK/ A, B, SUM, WORK
      DO 10 J = 1, N                    ! proven: private(i)
      DO 10 I = 1, N                    ! rewrite: of its own
   10 A(I,J) = X(I) + J
      DO 20 J = 2,                      ! proven: private(i)
     &    N
        D O 15 I = 1, N                 ! proven:
          B(I,J) = A(I,J-1)
   15   CONTINUE
   20 CONTINUE
      DO 30 I = 1, N                    ! proven: reduction(+:sum)
        SUM = SUM + B(I,2)
   30 CONTINUE
      DO 40 I = 1, N                    ! proven: firstprivate(work) lastprivate(work)
        WORK(1) = X(I)
        WORK(2) = 1
        WORK(3) = WORK(1) + WORK(2)
        X(I) = WORK(3)
   40 CONTINUE
      CALL SPILL(A, N, 3)
      CALL HALVES(N, X, B(1,3))
      CALL OLDER(N)
      END
      SUBROUTINE SPILL(A, N, M)
      DOUBLE PRECISION A(N,*)
      DO J = 1, M                       ! no: `a`
        CALL FILL(A(1,J), 2*N, J)
      ENDDO
      DO J = 1, M                       ! proven:
        CALL FILL(A(1,J), N, J)
      ENDDO
      END
      SUBROUTINE HALVES(N, X, Y)
      USE STATE, ONLY: HALVE
      DOUBLE PRECISION X(N), Y(N), HALF
      DO I = 1, N                       ! proven: firstprivate(half)
        CALL HALVE(X(I), HALF)
        Y(I) = Y(I) + HALF
      ENDDO
      END
      SUBROUTINE FILL(V, K, J)
      DOUBLE PRECISION V(K)
      DO I = 1, K                       ! proven:
        V(I) = J
      ENDDO
      END
      SUBROUTINE OLDER(N)
      DOUBLE PRECISION P(40,40), Q(40,40), TOTAL, REST(3)
      COMMON /BLOCK/ P, Q, TOTAL, REST
      DO I = 1, N                       ! proven: reduction(+:total)
        TOTAL = TOTAL + Q(I,3)
      ENDDO
      DO I = 2, N                       ! no: `q`
        Q(I,1) = Q(I-1,1) + 1
      ENDDO
      PRINT *, NINT(TOTAL), NINT(REST(3)), NINT(Q(N,1))
      END
