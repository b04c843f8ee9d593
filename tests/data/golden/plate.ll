; ModuleID = 'plate.c'
source_filename = "plate.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str = private unnamed_addr constant [15 x i8] c"step %d: %.4f\0A\00", align 1, !dbg !0

; Function Attrs: noinline nounwind uwtable
define dso_local i32 @main(i32 noundef %0, ptr noundef %1) #0 !dbg !17 {
  %3 = alloca i32, align 4
  %4 = alloca i32, align 4
  %5 = alloca ptr, align 8
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  %8 = alloca ptr, align 8
  %9 = alloca ptr, align 8
  %10 = alloca double, align 8
  %11 = alloca ptr, align 8
  %12 = alloca i32, align 4
  %13 = alloca i32, align 4
  %14 = alloca ptr, align 8
  store i32 0, ptr %3, align 4
  store i32 %0, ptr %4, align 4
    #dbg_declare(ptr %4, !24, !DIExpression(), !25)
  store ptr %1, ptr %5, align 8
    #dbg_declare(ptr %5, !26, !DIExpression(), !27)
    #dbg_declare(ptr %6, !28, !DIExpression(), !29)
  %15 = load i32, ptr %4, align 4, !dbg !30
  %16 = icmp sgt i32 %15, 1, !dbg !31
  br i1 %16, label %17, label %22, !dbg !30

17:                                               ; preds = %2
  %18 = load ptr, ptr %5, align 8, !dbg !32
  %19 = getelementptr inbounds ptr, ptr %18, i64 1, !dbg !32
  %20 = load ptr, ptr %19, align 8, !dbg !32
  %21 = call i32 @atoi(ptr noundef %20) #7, !dbg !33
  br label %23, !dbg !30

22:                                               ; preds = %2
  br label %23, !dbg !30

23:                                               ; preds = %22, %17
  %24 = phi i32 [ %21, %17 ], [ 200, %22 ], !dbg !30
  store i32 %24, ptr %6, align 4, !dbg !29
    #dbg_declare(ptr %7, !34, !DIExpression(), !35)
  %25 = load i32, ptr %4, align 4, !dbg !36
  %26 = icmp sgt i32 %25, 2, !dbg !37
  br i1 %26, label %27, label %32, !dbg !36

27:                                               ; preds = %23
  %28 = load ptr, ptr %5, align 8, !dbg !38
  %29 = getelementptr inbounds ptr, ptr %28, i64 2, !dbg !38
  %30 = load ptr, ptr %29, align 8, !dbg !38
  %31 = call i32 @atoi(ptr noundef %30) #7, !dbg !39
  br label %33, !dbg !36

32:                                               ; preds = %23
  br label %33, !dbg !36

33:                                               ; preds = %32, %27
  %34 = phi i32 [ %31, %27 ], [ 20, %32 ], !dbg !36
  store i32 %34, ptr %7, align 4, !dbg !35
    #dbg_declare(ptr %8, !40, !DIExpression(), !43)
  %35 = load i32, ptr %6, align 4, !dbg !44
  %36 = load i32, ptr %6, align 4, !dbg !45
  %37 = mul nsw i32 %35, %36, !dbg !46
  %38 = sext i32 %37 to i64, !dbg !44
  %39 = call noalias ptr @calloc(i64 noundef %38, i64 noundef 8) #8, !dbg !47
  store ptr %39, ptr %8, align 8, !dbg !43
    #dbg_declare(ptr %9, !48, !DIExpression(), !49)
  %40 = load i32, ptr %6, align 4, !dbg !50
  %41 = load i32, ptr %6, align 4, !dbg !51
  %42 = mul nsw i32 %40, %41, !dbg !52
  %43 = sext i32 %42 to i64, !dbg !50
  %44 = call noalias ptr @calloc(i64 noundef %43, i64 noundef 8) #8, !dbg !53
  store ptr %44, ptr %9, align 8, !dbg !49
    #dbg_declare(ptr %10, !54, !DIExpression(), !55)
  store double 0.000000e+00, ptr %10, align 8, !dbg !55
    #dbg_declare(ptr %11, !56, !DIExpression(), !58)
  %45 = load i32, ptr %6, align 4, !dbg !59
  %46 = sext i32 %45 to i64, !dbg !59
  %47 = mul i64 %46, 4, !dbg !60
  %48 = call noalias ptr @malloc(i64 noundef %47) #9, !dbg !61
  store ptr %48, ptr %11, align 8, !dbg !58
    #dbg_declare(ptr %12, !62, !DIExpression(), !64)
  store i32 0, ptr %12, align 4, !dbg !64
  br label %49, !dbg !65

49:                                               ; preds = %66, %33
  %50 = load i32, ptr %12, align 4, !dbg !66
  %51 = load i32, ptr %6, align 4, !dbg !68
  %52 = icmp slt i32 %50, %51, !dbg !69
  br i1 %52, label %53, label %69, !dbg !70

53:                                               ; preds = %49
  %54 = load i32, ptr %12, align 4, !dbg !71
  %55 = load i32, ptr %6, align 4, !dbg !72
  %56 = mul nsw i32 %54, %55, !dbg !73
  %57 = load i32, ptr %12, align 4, !dbg !74
  %58 = mul nsw i32 7, %57, !dbg !75
  %59 = load i32, ptr %6, align 4, !dbg !76
  %60 = srem i32 %58, %59, !dbg !77
  %61 = add nsw i32 %56, %60, !dbg !78
  %62 = load ptr, ptr %11, align 8, !dbg !79
  %63 = load i32, ptr %12, align 4, !dbg !80
  %64 = sext i32 %63 to i64, !dbg !79
  %65 = getelementptr inbounds i32, ptr %62, i64 %64, !dbg !79
  store i32 %61, ptr %65, align 4, !dbg !81
  br label %66, !dbg !79

66:                                               ; preds = %53
  %67 = load i32, ptr %12, align 4, !dbg !82
  %68 = add nsw i32 %67, 1, !dbg !82
  store i32 %68, ptr %12, align 4, !dbg !82
  br label %49, !dbg !83, !llvm.loop !84

69:                                               ; preds = %49
    #dbg_declare(ptr %13, !87, !DIExpression(), !89)
  store i32 0, ptr %13, align 4, !dbg !89
  br label %70, !dbg !90

70:                                               ; preds = %100, %69
  %71 = load i32, ptr %13, align 4, !dbg !91
  %72 = load i32, ptr %7, align 4, !dbg !93
  %73 = icmp slt i32 %71, %72, !dbg !94
  br i1 %73, label %74, label %103, !dbg !95

74:                                               ; preds = %70
  %75 = load i32, ptr %6, align 4, !dbg !96
  %76 = load ptr, ptr %11, align 8, !dbg !98
  %77 = load ptr, ptr %8, align 8, !dbg !99
  call void @add_heat(i32 noundef %75, ptr noundef %76, ptr noundef %77), !dbg !100
  %78 = load i32, ptr %6, align 4, !dbg !101
  %79 = load ptr, ptr %8, align 8, !dbg !102
  %80 = load ptr, ptr %9, align 8, !dbg !103
  call void @spread(i32 noundef %78, ptr noundef %79, ptr noundef %80), !dbg !104
  %81 = load i32, ptr %6, align 4, !dbg !105
  %82 = load i32, ptr %6, align 4, !dbg !106
  %83 = mul nsw i32 %81, %82, !dbg !107
  %84 = sdiv i32 %83, 4, !dbg !108
  %85 = load ptr, ptr %9, align 8, !dbg !109
  %86 = load double, ptr %10, align 8, !dbg !110
  %87 = call double @read_probe(i32 noundef %84, ptr noundef %85, double noundef %86), !dbg !111
  store double %87, ptr %10, align 8, !dbg !112
    #dbg_declare(ptr %14, !113, !DIExpression(), !114)
  %88 = load ptr, ptr %8, align 8, !dbg !115
  store ptr %88, ptr %14, align 8, !dbg !114
  %89 = load ptr, ptr %9, align 8, !dbg !116
  store ptr %89, ptr %8, align 8, !dbg !117
  %90 = load ptr, ptr %14, align 8, !dbg !118
  store ptr %90, ptr %9, align 8, !dbg !119
  %91 = load i32, ptr %13, align 4, !dbg !120
  %92 = srem i32 %91, 10, !dbg !122
  %93 = icmp eq i32 %92, 9, !dbg !123
  br i1 %93, label %94, label %99, !dbg !124

94:                                               ; preds = %74
  %95 = load i32, ptr %13, align 4, !dbg !125
  %96 = add nsw i32 %95, 1, !dbg !126
  %97 = load double, ptr %10, align 8, !dbg !127
  %98 = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %96, double noundef %97), !dbg !128
  br label %99, !dbg !128

99:                                               ; preds = %94, %74
  br label %100, !dbg !129

100:                                              ; preds = %99
  %101 = load i32, ptr %13, align 4, !dbg !130
  %102 = add nsw i32 %101, 1, !dbg !130
  store i32 %102, ptr %13, align 4, !dbg !130
  br label %70, !dbg !131, !llvm.loop !132

103:                                              ; preds = %70
  %104 = load ptr, ptr %8, align 8, !dbg !134
  call void @free(ptr noundef %104) #10, !dbg !135
  %105 = load ptr, ptr %9, align 8, !dbg !136
  call void @free(ptr noundef %105) #10, !dbg !137
  %106 = load ptr, ptr %11, align 8, !dbg !138
  call void @free(ptr noundef %106) #10, !dbg !139
  %107 = load i32, ptr %3, align 4, !dbg !140
  ret i32 %107, !dbg !140
}

; Function Attrs: nounwind willreturn memory(read)
declare i32 @atoi(ptr noundef) #1

; Function Attrs: nounwind allocsize(0,1)
declare noalias ptr @calloc(i64 noundef, i64 noundef) #2

; Function Attrs: nounwind allocsize(0)
declare noalias ptr @malloc(i64 noundef) #3

; Function Attrs: noinline nounwind uwtable
define internal void @add_heat(i32 noundef %0, ptr noundef %1, ptr noundef %2) #0 !dbg !141 {
  %4 = alloca i32, align 4
  %5 = alloca ptr, align 8
  %6 = alloca ptr, align 8
  %7 = alloca i32, align 4
  store i32 %0, ptr %4, align 4
    #dbg_declare(ptr %4, !146, !DIExpression(), !147)
  store ptr %1, ptr %5, align 8
    #dbg_declare(ptr %5, !148, !DIExpression(), !149)
  store ptr %2, ptr %6, align 8
    #dbg_declare(ptr %6, !150, !DIExpression(), !151)
    #dbg_declare(ptr %7, !152, !DIExpression(), !154)
  store i32 0, ptr %7, align 4, !dbg !154
  br label %8, !dbg !155

8:                                                ; preds = %23, %3
  %9 = load i32, ptr %7, align 4, !dbg !156
  %10 = load i32, ptr %4, align 4, !dbg !158
  %11 = icmp slt i32 %9, %10, !dbg !159
  br i1 %11, label %12, label %26, !dbg !160

12:                                               ; preds = %8
  %13 = load ptr, ptr %6, align 8, !dbg !161
  %14 = load ptr, ptr %5, align 8, !dbg !162
  %15 = load i32, ptr %7, align 4, !dbg !163
  %16 = sext i32 %15 to i64, !dbg !162
  %17 = getelementptr inbounds i32, ptr %14, i64 %16, !dbg !162
  %18 = load i32, ptr %17, align 4, !dbg !162
  %19 = sext i32 %18 to i64, !dbg !161
  %20 = getelementptr inbounds double, ptr %13, i64 %19, !dbg !161
  %21 = load double, ptr %20, align 8, !dbg !164
  %22 = fadd double %21, 1.000000e+00, !dbg !164
  store double %22, ptr %20, align 8, !dbg !164
  br label %23, !dbg !161

23:                                               ; preds = %12
  %24 = load i32, ptr %7, align 4, !dbg !165
  %25 = add nsw i32 %24, 1, !dbg !165
  store i32 %25, ptr %7, align 4, !dbg !165
  br label %8, !dbg !166, !llvm.loop !167

26:                                               ; preds = %8
  ret void, !dbg !169
}

; Function Attrs: noinline nounwind uwtable
define internal void @spread(i32 noundef %0, ptr noundef %1, ptr noundef %2) #0 !dbg !170 {
  %4 = alloca i32, align 4
  %5 = alloca ptr, align 8
  %6 = alloca ptr, align 8
  %7 = alloca i32, align 4
  %8 = alloca i32, align 4
  %9 = alloca i32, align 4
  store i32 %0, ptr %4, align 4
    #dbg_declare(ptr %4, !175, !DIExpression(), !176)
  store ptr %1, ptr %5, align 8
    #dbg_declare(ptr %5, !177, !DIExpression(), !178)
  store ptr %2, ptr %6, align 8
    #dbg_declare(ptr %6, !179, !DIExpression(), !180)
    #dbg_declare(ptr %7, !181, !DIExpression(), !183)
  store i32 1, ptr %7, align 4, !dbg !183
  br label %10, !dbg !184

10:                                               ; preds = %71, %3
  %11 = load i32, ptr %7, align 4, !dbg !185
  %12 = load i32, ptr %4, align 4, !dbg !187
  %13 = sub nsw i32 %12, 1, !dbg !188
  %14 = icmp slt i32 %11, %13, !dbg !189
  br i1 %14, label %15, label %74, !dbg !190

15:                                               ; preds = %10
    #dbg_declare(ptr %8, !191, !DIExpression(), !193)
  store i32 1, ptr %8, align 4, !dbg !193
  br label %16, !dbg !194

16:                                               ; preds = %67, %15
  %17 = load i32, ptr %8, align 4, !dbg !195
  %18 = load i32, ptr %4, align 4, !dbg !197
  %19 = sub nsw i32 %18, 1, !dbg !198
  %20 = icmp slt i32 %17, %19, !dbg !199
  br i1 %20, label %21, label %70, !dbg !200

21:                                               ; preds = %16
    #dbg_declare(ptr %9, !201, !DIExpression(), !203)
  %22 = load i32, ptr %7, align 4, !dbg !204
  %23 = load i32, ptr %4, align 4, !dbg !205
  %24 = mul nsw i32 %22, %23, !dbg !206
  %25 = load i32, ptr %8, align 4, !dbg !207
  %26 = add nsw i32 %24, %25, !dbg !208
  store i32 %26, ptr %9, align 4, !dbg !203
  %27 = load ptr, ptr %5, align 8, !dbg !209
  %28 = load i32, ptr %9, align 4, !dbg !210
  %29 = sext i32 %28 to i64, !dbg !209
  %30 = getelementptr inbounds double, ptr %27, i64 %29, !dbg !209
  %31 = load double, ptr %30, align 8, !dbg !209
  %32 = load ptr, ptr %5, align 8, !dbg !211
  %33 = load i32, ptr %9, align 4, !dbg !212
  %34 = sub nsw i32 %33, 1, !dbg !213
  %35 = sext i32 %34 to i64, !dbg !211
  %36 = getelementptr inbounds double, ptr %32, i64 %35, !dbg !211
  %37 = load double, ptr %36, align 8, !dbg !211
  %38 = fadd double %31, %37, !dbg !214
  %39 = load ptr, ptr %5, align 8, !dbg !215
  %40 = load i32, ptr %9, align 4, !dbg !216
  %41 = add nsw i32 %40, 1, !dbg !217
  %42 = sext i32 %41 to i64, !dbg !215
  %43 = getelementptr inbounds double, ptr %39, i64 %42, !dbg !215
  %44 = load double, ptr %43, align 8, !dbg !215
  %45 = fadd double %38, %44, !dbg !218
  %46 = load ptr, ptr %5, align 8, !dbg !219
  %47 = load i32, ptr %9, align 4, !dbg !220
  %48 = load i32, ptr %4, align 4, !dbg !221
  %49 = sub nsw i32 %47, %48, !dbg !222
  %50 = sext i32 %49 to i64, !dbg !219
  %51 = getelementptr inbounds double, ptr %46, i64 %50, !dbg !219
  %52 = load double, ptr %51, align 8, !dbg !219
  %53 = fadd double %45, %52, !dbg !223
  %54 = load ptr, ptr %5, align 8, !dbg !224
  %55 = load i32, ptr %9, align 4, !dbg !225
  %56 = load i32, ptr %4, align 4, !dbg !226
  %57 = add nsw i32 %55, %56, !dbg !227
  %58 = sext i32 %57 to i64, !dbg !224
  %59 = getelementptr inbounds double, ptr %54, i64 %58, !dbg !224
  %60 = load double, ptr %59, align 8, !dbg !224
  %61 = fadd double %53, %60, !dbg !228
  %62 = fmul double 2.000000e-01, %61, !dbg !229
  %63 = load ptr, ptr %6, align 8, !dbg !230
  %64 = load i32, ptr %9, align 4, !dbg !231
  %65 = sext i32 %64 to i64, !dbg !230
  %66 = getelementptr inbounds double, ptr %63, i64 %65, !dbg !230
  store double %62, ptr %66, align 8, !dbg !232
  br label %67, !dbg !233

67:                                               ; preds = %21
  %68 = load i32, ptr %8, align 4, !dbg !234
  %69 = add nsw i32 %68, 1, !dbg !234
  store i32 %69, ptr %8, align 4, !dbg !234
  br label %16, !dbg !235, !llvm.loop !236

70:                                               ; preds = %16
  br label %71, !dbg !237

71:                                               ; preds = %70
  %72 = load i32, ptr %7, align 4, !dbg !238
  %73 = add nsw i32 %72, 1, !dbg !238
  store i32 %73, ptr %7, align 4, !dbg !238
  br label %10, !dbg !239, !llvm.loop !240

74:                                               ; preds = %10
  ret void, !dbg !242
}

; Function Attrs: noinline nounwind uwtable
define internal double @read_probe(i32 noundef %0, ptr noundef %1, double noundef %2) #0 !dbg !243 {
  %4 = alloca i32, align 4
  %5 = alloca ptr, align 8
  %6 = alloca double, align 8
  %7 = alloca i32, align 4
  store i32 %0, ptr %4, align 4
    #dbg_declare(ptr %4, !246, !DIExpression(), !247)
  store ptr %1, ptr %5, align 8
    #dbg_declare(ptr %5, !248, !DIExpression(), !249)
  store double %2, ptr %6, align 8
    #dbg_declare(ptr %6, !250, !DIExpression(), !251)
    #dbg_declare(ptr %7, !252, !DIExpression(), !254)
  store i32 0, ptr %7, align 4, !dbg !254
  br label %8, !dbg !255

8:                                                ; preds = %23, %3
  %9 = load i32, ptr %7, align 4, !dbg !256
  %10 = load i32, ptr %4, align 4, !dbg !258
  %11 = icmp slt i32 %9, %10, !dbg !259
  br i1 %11, label %12, label %26, !dbg !260

12:                                               ; preds = %8
  %13 = load double, ptr %6, align 8, !dbg !261
  %14 = fmul double 9.000000e-01, %13, !dbg !262
  %15 = load double, ptr %6, align 8, !dbg !263
  %16 = load ptr, ptr %5, align 8, !dbg !264
  %17 = load i32, ptr %7, align 4, !dbg !265
  %18 = sext i32 %17 to i64, !dbg !264
  %19 = getelementptr inbounds double, ptr %16, i64 %18, !dbg !264
  %20 = load double, ptr %19, align 8, !dbg !264
  %21 = call double @llvm.fmuladd.f64(double %14, double %15, double %20), !dbg !266
  %22 = call double @sqrt(double noundef %21) #10, !dbg !267
  store double %22, ptr %6, align 8, !dbg !268
  br label %23, !dbg !269

23:                                               ; preds = %12
  %24 = load i32, ptr %7, align 4, !dbg !270
  %25 = add nsw i32 %24, 1, !dbg !270
  store i32 %25, ptr %7, align 4, !dbg !270
  br label %8, !dbg !271, !llvm.loop !272

26:                                               ; preds = %8
  %27 = load double, ptr %6, align 8, !dbg !274
  ret double %27, !dbg !275
}

declare i32 @printf(ptr noundef, ...) #4

; Function Attrs: nounwind
declare void @free(ptr noundef) #5

; Function Attrs: nounwind
declare double @sqrt(double noundef) #5

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare double @llvm.fmuladd.f64(double, double, double) #6

attributes #0 = { noinline nounwind uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nounwind willreturn memory(read) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nounwind allocsize(0,1) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nounwind allocsize(0) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #7 = { nounwind willreturn memory(read) }
attributes #8 = { nounwind allocsize(0,1) }
attributes #9 = { nounwind allocsize(0) }
attributes #10 = { nounwind }

!llvm.dbg.cu = !{!7}
!llvm.module.flags = !{!9, !10, !11, !12, !13, !14, !15}
!llvm.ident = !{!16}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(scope: null, file: !2, line: 44, type: !3, isLocal: true, isDefinition: true)
!2 = !DIFile(filename: "plate.c", directory: ".", checksumkind: CSK_MD5, checksum: "90a8924af46faa4e5358f0483c273ec9")
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 120, elements: !5)
!4 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!5 = !{!6}
!6 = !DISubrange(count: 15)
!7 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, producer: "Debian clang version 19.1.7 (3~deb12u1)", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !8, splitDebugInlining: false, nameTableKind: None)
!8 = !{!0}
!9 = !{i32 7, !"Dwarf Version", i32 5}
!10 = !{i32 2, !"Debug Info Version", i32 3}
!11 = !{i32 1, !"wchar_size", i32 4}
!12 = !{i32 8, !"PIC Level", i32 2}
!13 = !{i32 7, !"PIE Level", i32 2}
!14 = !{i32 7, !"uwtable", i32 2}
!15 = !{i32 7, !"frame-pointer", i32 2}
!16 = !{!"Debian clang version 19.1.7 (3~deb12u1)"}
!17 = distinct !DISubprogram(name: "main", scope: !2, file: !2, line: 29, type: !18, scopeLine: 30, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !7, retainedNodes: !23)
!18 = !DISubroutineType(types: !19)
!19 = !{!20, !20, !21}
!20 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !22, size: 64)
!22 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !4, size: 64)
!23 = !{}
!24 = !DILocalVariable(name: "argc", arg: 1, scope: !17, file: !2, line: 29, type: !20)
!25 = !DILocation(line: 29, column: 14, scope: !17)
!26 = !DILocalVariable(name: "argv", arg: 2, scope: !17, file: !2, line: 29, type: !21)
!27 = !DILocation(line: 29, column: 27, scope: !17)
!28 = !DILocalVariable(name: "side", scope: !17, file: !2, line: 31, type: !20)
!29 = !DILocation(line: 31, column: 9, scope: !17)
!30 = !DILocation(line: 31, column: 16, scope: !17)
!31 = !DILocation(line: 31, column: 21, scope: !17)
!32 = !DILocation(line: 31, column: 32, scope: !17)
!33 = !DILocation(line: 31, column: 27, scope: !17)
!34 = !DILocalVariable(name: "steps", scope: !17, file: !2, line: 31, type: !20)
!35 = !DILocation(line: 31, column: 48, scope: !17)
!36 = !DILocation(line: 31, column: 56, scope: !17)
!37 = !DILocation(line: 31, column: 61, scope: !17)
!38 = !DILocation(line: 31, column: 72, scope: !17)
!39 = !DILocation(line: 31, column: 67, scope: !17)
!40 = !DILocalVariable(name: "now", scope: !17, file: !2, line: 32, type: !41)
!41 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !42, size: 64)
!42 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!43 = !DILocation(line: 32, column: 13, scope: !17)
!44 = !DILocation(line: 32, column: 26, scope: !17)
!45 = !DILocation(line: 32, column: 33, scope: !17)
!46 = !DILocation(line: 32, column: 31, scope: !17)
!47 = !DILocation(line: 32, column: 19, scope: !17)
!48 = !DILocalVariable(name: "next", scope: !17, file: !2, line: 32, type: !41)
!49 = !DILocation(line: 32, column: 54, scope: !17)
!50 = !DILocation(line: 32, column: 68, scope: !17)
!51 = !DILocation(line: 32, column: 75, scope: !17)
!52 = !DILocation(line: 32, column: 73, scope: !17)
!53 = !DILocation(line: 32, column: 61, scope: !17)
!54 = !DILocalVariable(name: "reading", scope: !17, file: !2, line: 32, type: !42)
!55 = !DILocation(line: 32, column: 96, scope: !17)
!56 = !DILocalVariable(name: "sources", scope: !17, file: !2, line: 33, type: !57)
!57 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !20, size: 64)
!58 = !DILocation(line: 33, column: 10, scope: !17)
!59 = !DILocation(line: 33, column: 27, scope: !17)
!60 = !DILocation(line: 33, column: 32, scope: !17)
!61 = !DILocation(line: 33, column: 20, scope: !17)
!62 = !DILocalVariable(name: "i", scope: !63, file: !2, line: 34, type: !20)
!63 = distinct !DILexicalBlock(scope: !17, file: !2, line: 34, column: 5)
!64 = !DILocation(line: 34, column: 14, scope: !63)
!65 = !DILocation(line: 34, column: 10, scope: !63)
!66 = !DILocation(line: 34, column: 21, scope: !67)
!67 = distinct !DILexicalBlock(scope: !63, file: !2, line: 34, column: 5)
!68 = !DILocation(line: 34, column: 25, scope: !67)
!69 = !DILocation(line: 34, column: 23, scope: !67)
!70 = !DILocation(line: 34, column: 5, scope: !63)
!71 = !DILocation(line: 35, column: 22, scope: !67)
!72 = !DILocation(line: 35, column: 26, scope: !67)
!73 = !DILocation(line: 35, column: 24, scope: !67)
!74 = !DILocation(line: 35, column: 37, scope: !67)
!75 = !DILocation(line: 35, column: 35, scope: !67)
!76 = !DILocation(line: 35, column: 41, scope: !67)
!77 = !DILocation(line: 35, column: 39, scope: !67)
!78 = !DILocation(line: 35, column: 31, scope: !67)
!79 = !DILocation(line: 35, column: 9, scope: !67)
!80 = !DILocation(line: 35, column: 17, scope: !67)
!81 = !DILocation(line: 35, column: 20, scope: !67)
!82 = !DILocation(line: 34, column: 32, scope: !67)
!83 = !DILocation(line: 34, column: 5, scope: !67)
!84 = distinct !{!84, !70, !85, !86}
!85 = !DILocation(line: 35, column: 41, scope: !63)
!86 = !{!"llvm.loop.mustprogress"}
!87 = !DILocalVariable(name: "step", scope: !88, file: !2, line: 36, type: !20)
!88 = distinct !DILexicalBlock(scope: !17, file: !2, line: 36, column: 5)
!89 = !DILocation(line: 36, column: 14, scope: !88)
!90 = !DILocation(line: 36, column: 10, scope: !88)
!91 = !DILocation(line: 36, column: 24, scope: !92)
!92 = distinct !DILexicalBlock(scope: !88, file: !2, line: 36, column: 5)
!93 = !DILocation(line: 36, column: 31, scope: !92)
!94 = !DILocation(line: 36, column: 29, scope: !92)
!95 = !DILocation(line: 36, column: 5, scope: !88)
!96 = !DILocation(line: 37, column: 18, scope: !97)
!97 = distinct !DILexicalBlock(scope: !92, file: !2, line: 36, column: 46)
!98 = !DILocation(line: 37, column: 24, scope: !97)
!99 = !DILocation(line: 37, column: 33, scope: !97)
!100 = !DILocation(line: 37, column: 9, scope: !97)
!101 = !DILocation(line: 38, column: 16, scope: !97)
!102 = !DILocation(line: 38, column: 22, scope: !97)
!103 = !DILocation(line: 38, column: 27, scope: !97)
!104 = !DILocation(line: 38, column: 9, scope: !97)
!105 = !DILocation(line: 39, column: 30, scope: !97)
!106 = !DILocation(line: 39, column: 37, scope: !97)
!107 = !DILocation(line: 39, column: 35, scope: !97)
!108 = !DILocation(line: 39, column: 42, scope: !97)
!109 = !DILocation(line: 39, column: 47, scope: !97)
!110 = !DILocation(line: 39, column: 53, scope: !97)
!111 = !DILocation(line: 39, column: 19, scope: !97)
!112 = !DILocation(line: 39, column: 17, scope: !97)
!113 = !DILocalVariable(name: "old", scope: !97, file: !2, line: 40, type: !41)
!114 = !DILocation(line: 40, column: 17, scope: !97)
!115 = !DILocation(line: 40, column: 23, scope: !97)
!116 = !DILocation(line: 41, column: 15, scope: !97)
!117 = !DILocation(line: 41, column: 13, scope: !97)
!118 = !DILocation(line: 42, column: 16, scope: !97)
!119 = !DILocation(line: 42, column: 14, scope: !97)
!120 = !DILocation(line: 43, column: 13, scope: !121)
!121 = distinct !DILexicalBlock(scope: !97, file: !2, line: 43, column: 13)
!122 = !DILocation(line: 43, column: 18, scope: !121)
!123 = !DILocation(line: 43, column: 23, scope: !121)
!124 = !DILocation(line: 43, column: 13, scope: !97)
!125 = !DILocation(line: 44, column: 39, scope: !121)
!126 = !DILocation(line: 44, column: 44, scope: !121)
!127 = !DILocation(line: 44, column: 49, scope: !121)
!128 = !DILocation(line: 44, column: 13, scope: !121)
!129 = !DILocation(line: 45, column: 5, scope: !97)
!130 = !DILocation(line: 36, column: 42, scope: !92)
!131 = !DILocation(line: 36, column: 5, scope: !92)
!132 = distinct !{!132, !95, !133, !86}
!133 = !DILocation(line: 45, column: 5, scope: !88)
!134 = !DILocation(line: 46, column: 10, scope: !17)
!135 = !DILocation(line: 46, column: 5, scope: !17)
!136 = !DILocation(line: 46, column: 21, scope: !17)
!137 = !DILocation(line: 46, column: 16, scope: !17)
!138 = !DILocation(line: 46, column: 33, scope: !17)
!139 = !DILocation(line: 46, column: 28, scope: !17)
!140 = !DILocation(line: 47, column: 1, scope: !17)
!141 = distinct !DISubprogram(name: "add_heat", scope: !2, file: !2, line: 16, type: !142, scopeLine: 17, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !7, retainedNodes: !23)
!142 = !DISubroutineType(types: !143)
!143 = !{null, !20, !144, !41}
!144 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !145, size: 64)
!145 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !20)
!146 = !DILocalVariable(name: "count", arg: 1, scope: !141, file: !2, line: 16, type: !20)
!147 = !DILocation(line: 16, column: 26, scope: !141)
!148 = !DILocalVariable(name: "cells", arg: 2, scope: !141, file: !2, line: 16, type: !144)
!149 = !DILocation(line: 16, column: 44, scope: !141)
!150 = !DILocalVariable(name: "plate", arg: 3, scope: !141, file: !2, line: 16, type: !41)
!151 = !DILocation(line: 16, column: 59, scope: !141)
!152 = !DILocalVariable(name: "i", scope: !153, file: !2, line: 18, type: !20)
!153 = distinct !DILexicalBlock(scope: !141, file: !2, line: 18, column: 5)
!154 = !DILocation(line: 18, column: 14, scope: !153)
!155 = !DILocation(line: 18, column: 10, scope: !153)
!156 = !DILocation(line: 18, column: 21, scope: !157)
!157 = distinct !DILexicalBlock(scope: !153, file: !2, line: 18, column: 5)
!158 = !DILocation(line: 18, column: 25, scope: !157)
!159 = !DILocation(line: 18, column: 23, scope: !157)
!160 = !DILocation(line: 18, column: 5, scope: !153)
!161 = !DILocation(line: 19, column: 9, scope: !157)
!162 = !DILocation(line: 19, column: 15, scope: !157)
!163 = !DILocation(line: 19, column: 21, scope: !157)
!164 = !DILocation(line: 19, column: 25, scope: !157)
!165 = !DILocation(line: 18, column: 33, scope: !157)
!166 = !DILocation(line: 18, column: 5, scope: !157)
!167 = distinct !{!167, !160, !168, !86}
!168 = !DILocation(line: 19, column: 28, scope: !153)
!169 = !DILocation(line: 20, column: 1, scope: !141)
!170 = distinct !DISubprogram(name: "spread", scope: !2, file: !2, line: 7, type: !171, scopeLine: 8, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !7, retainedNodes: !23)
!171 = !DISubroutineType(types: !172)
!172 = !{null, !20, !173, !41}
!173 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !174, size: 64)
!174 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !42)
!175 = !DILocalVariable(name: "side", arg: 1, scope: !170, file: !2, line: 7, type: !20)
!176 = !DILocation(line: 7, column: 24, scope: !170)
!177 = !DILocalVariable(name: "now", arg: 2, scope: !170, file: !2, line: 7, type: !173)
!178 = !DILocation(line: 7, column: 44, scope: !170)
!179 = !DILocalVariable(name: "next", arg: 3, scope: !170, file: !2, line: 7, type: !41)
!180 = !DILocation(line: 7, column: 57, scope: !170)
!181 = !DILocalVariable(name: "y", scope: !182, file: !2, line: 9, type: !20)
!182 = distinct !DILexicalBlock(scope: !170, file: !2, line: 9, column: 5)
!183 = !DILocation(line: 9, column: 14, scope: !182)
!184 = !DILocation(line: 9, column: 10, scope: !182)
!185 = !DILocation(line: 9, column: 21, scope: !186)
!186 = distinct !DILexicalBlock(scope: !182, file: !2, line: 9, column: 5)
!187 = !DILocation(line: 9, column: 25, scope: !186)
!188 = !DILocation(line: 9, column: 30, scope: !186)
!189 = !DILocation(line: 9, column: 23, scope: !186)
!190 = !DILocation(line: 9, column: 5, scope: !182)
!191 = !DILocalVariable(name: "x", scope: !192, file: !2, line: 10, type: !20)
!192 = distinct !DILexicalBlock(scope: !186, file: !2, line: 10, column: 9)
!193 = !DILocation(line: 10, column: 18, scope: !192)
!194 = !DILocation(line: 10, column: 14, scope: !192)
!195 = !DILocation(line: 10, column: 25, scope: !196)
!196 = distinct !DILexicalBlock(scope: !192, file: !2, line: 10, column: 9)
!197 = !DILocation(line: 10, column: 29, scope: !196)
!198 = !DILocation(line: 10, column: 34, scope: !196)
!199 = !DILocation(line: 10, column: 27, scope: !196)
!200 = !DILocation(line: 10, column: 9, scope: !192)
!201 = !DILocalVariable(name: "at", scope: !202, file: !2, line: 11, type: !20)
!202 = distinct !DILexicalBlock(scope: !196, file: !2, line: 10, column: 44)
!203 = !DILocation(line: 11, column: 17, scope: !202)
!204 = !DILocation(line: 11, column: 22, scope: !202)
!205 = !DILocation(line: 11, column: 26, scope: !202)
!206 = !DILocation(line: 11, column: 24, scope: !202)
!207 = !DILocation(line: 11, column: 33, scope: !202)
!208 = !DILocation(line: 11, column: 31, scope: !202)
!209 = !DILocation(line: 12, column: 31, scope: !202)
!210 = !DILocation(line: 12, column: 35, scope: !202)
!211 = !DILocation(line: 12, column: 41, scope: !202)
!212 = !DILocation(line: 12, column: 45, scope: !202)
!213 = !DILocation(line: 12, column: 48, scope: !202)
!214 = !DILocation(line: 12, column: 39, scope: !202)
!215 = !DILocation(line: 12, column: 55, scope: !202)
!216 = !DILocation(line: 12, column: 59, scope: !202)
!217 = !DILocation(line: 12, column: 62, scope: !202)
!218 = !DILocation(line: 12, column: 53, scope: !202)
!219 = !DILocation(line: 12, column: 69, scope: !202)
!220 = !DILocation(line: 12, column: 73, scope: !202)
!221 = !DILocation(line: 12, column: 78, scope: !202)
!222 = !DILocation(line: 12, column: 76, scope: !202)
!223 = !DILocation(line: 12, column: 67, scope: !202)
!224 = !DILocation(line: 12, column: 86, scope: !202)
!225 = !DILocation(line: 12, column: 90, scope: !202)
!226 = !DILocation(line: 12, column: 95, scope: !202)
!227 = !DILocation(line: 12, column: 93, scope: !202)
!228 = !DILocation(line: 12, column: 84, scope: !202)
!229 = !DILocation(line: 12, column: 28, scope: !202)
!230 = !DILocation(line: 12, column: 13, scope: !202)
!231 = !DILocation(line: 12, column: 18, scope: !202)
!232 = !DILocation(line: 12, column: 22, scope: !202)
!233 = !DILocation(line: 13, column: 9, scope: !202)
!234 = !DILocation(line: 10, column: 40, scope: !196)
!235 = !DILocation(line: 10, column: 9, scope: !196)
!236 = distinct !{!236, !200, !237, !86}
!237 = !DILocation(line: 13, column: 9, scope: !192)
!238 = !DILocation(line: 9, column: 36, scope: !186)
!239 = !DILocation(line: 9, column: 5, scope: !186)
!240 = distinct !{!240, !190, !241, !86}
!241 = !DILocation(line: 13, column: 9, scope: !182)
!242 = !DILocation(line: 14, column: 1, scope: !170)
!243 = distinct !DISubprogram(name: "read_probe", scope: !2, file: !2, line: 22, type: !244, scopeLine: 23, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !7, retainedNodes: !23)
!244 = !DISubroutineType(types: !245)
!245 = !{!42, !20, !173, !42}
!246 = !DILocalVariable(name: "count", arg: 1, scope: !243, file: !2, line: 22, type: !20)
!247 = !DILocation(line: 22, column: 30, scope: !243)
!248 = !DILocalVariable(name: "plate", arg: 2, scope: !243, file: !2, line: 22, type: !173)
!249 = !DILocation(line: 22, column: 51, scope: !243)
!250 = !DILocalVariable(name: "reading", arg: 3, scope: !243, file: !2, line: 22, type: !42)
!251 = !DILocation(line: 22, column: 65, scope: !243)
!252 = !DILocalVariable(name: "i", scope: !253, file: !2, line: 24, type: !20)
!253 = distinct !DILexicalBlock(scope: !243, file: !2, line: 24, column: 5)
!254 = !DILocation(line: 24, column: 14, scope: !253)
!255 = !DILocation(line: 24, column: 10, scope: !253)
!256 = !DILocation(line: 24, column: 21, scope: !257)
!257 = distinct !DILexicalBlock(scope: !253, file: !2, line: 24, column: 5)
!258 = !DILocation(line: 24, column: 25, scope: !257)
!259 = !DILocation(line: 24, column: 23, scope: !257)
!260 = !DILocation(line: 24, column: 5, scope: !253)
!261 = !DILocation(line: 25, column: 30, scope: !257)
!262 = !DILocation(line: 25, column: 28, scope: !257)
!263 = !DILocation(line: 25, column: 40, scope: !257)
!264 = !DILocation(line: 25, column: 50, scope: !257)
!265 = !DILocation(line: 25, column: 56, scope: !257)
!266 = !DILocation(line: 25, column: 48, scope: !257)
!267 = !DILocation(line: 25, column: 19, scope: !257)
!268 = !DILocation(line: 25, column: 17, scope: !257)
!269 = !DILocation(line: 25, column: 9, scope: !257)
!270 = !DILocation(line: 24, column: 33, scope: !257)
!271 = !DILocation(line: 24, column: 5, scope: !257)
!272 = distinct !{!272, !260, !273, !86}
!273 = !DILocation(line: 25, column: 58, scope: !253)
!274 = !DILocation(line: 26, column: 12, scope: !243)
!275 = !DILocation(line: 26, column: 5, scope: !243)
