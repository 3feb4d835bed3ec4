; Lanesmith-Setup.exe. build.py defines FILES, OUTPUT, VERSION, SIZE_KB, ICON and COMPRESSOR.
; The names here are also those of lanesmith_installer/program_folder.py.

Unicode true
SetCompressor /SOLID ${COMPRESSOR}
!if ${COMPRESSOR} == lzma
  SetCompressorDictSize 32
!endif
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off
Name "Lanesmith"
OutFile "${OUTPUT}"
BrandingText "Lanesmith ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Lanesmith"
VIAddVersionKey FileDescription "Lanesmith Setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "See Licences.txt"

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define APPS_LIST_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Lanesmith"
!define INCOMING "$INSTDIR.incoming"
!define MOST_TRIES 20

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "Lanesmith makes osu!mania difficulties for any song.$\n$\n\
  This installs it for you alone, in place of any earlier version. Your maps and settings stay as \
  they are.$\n$\nIt starts when you log in, and adds $\"Generate difficulties$\" to Explorer's \
  right-click menu."
!define MUI_FINISHPAGE_TEXT "Lanesmith is installed. Its icon is in the tray, beside the clock."
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Lanesmith will be removed. Your maps and settings stay."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Fail MESSAGE
  MessageBox MB_OK|MB_ICONSTOP "${MESSAGE}" /SD IDOK
  SetErrorLevel 2
  Abort "${MESSAGE}"
!macroend

!macro Begin
  System::Call 'kernel32::CreateMutex(p 0, i 0, t "Lanesmith-Setup") p .r0 ?e'
  Pop $0
  ${If} $0 = 183 ; ERROR_ALREADY_EXISTS
    !insertmacro Fail "Lanesmith's set-up program is running already."
  ${EndIf}
  ; As install.cmd finds it, and never another folder.
  ReadEnvStr $0 LOCALAPPDATA
  ${If} $0 == ""
    !insertmacro Fail "The environment variable LOCALAPPDATA isn't set."
  ${EndIf}
  StrCpy $INSTDIR "$0\Programs\Lanesmith"
  InitPluginsDir
!macroend

; Runs a step of lanesmith_installer/packaged.py.
!macro Step PYTHON STEP FAILURE
  nsExec::ExecToLog '"${PYTHON}" -m lanesmith_installer.packaged ${STEP} "$PLUGINSDIR\reason.txt"'
  Pop $0
  ${If} $0 != 0
    StrCpy $1 "${PYTHON} ended with $0."
    ${If} ${FileExists} "$PLUGINSDIR\reason.txt"
      FileOpen $2 "$PLUGINSDIR\reason.txt" r
      FileReadUTF16LE $2 $1
      FileClose $2
    ${EndIf}
    !insertmacro Fail "${FAILURE}: $1"
  ${EndIf}
!macroend

; A virus scanner may hold a file for a while. Tries COMMAND until PATH is gone.
!macro UntilGone PATH COMMAND
  ${For} $3 1 ${MOST_TRIES}
    ${COMMAND}
    ${IfNot} ${FileExists} "${PATH}"
      ${Break}
    ${EndIf}
    Sleep 500
  ${Next}
!macroend

!macro MoveIn PART
  !insertmacro UntilGone "${INCOMING}\${PART}" 'Rename "${INCOMING}\${PART}" "$INSTDIR\${PART}"'
  ${If} ${FileExists} "${INCOMING}\${PART}"
    ClearErrors
    CopyFiles /SILENT "${INCOMING}\${PART}" "$INSTDIR"
    ${If} ${Errors}
      !insertmacro Fail "$INSTDIR\${PART} can't be written. Run the set-up program again."
    ${EndIf}
  ${EndIf}
!macroend

!macro Remove PART COMMAND
  !insertmacro UntilGone "$INSTDIR\${PART}" '${COMMAND} "$INSTDIR\${PART}"'
  ${If} ${FileExists} "$INSTDIR\${PART}"
    !insertmacro Fail "$INSTDIR\${PART} can't be removed. Close what uses it, then try again."
  ${EndIf}
!macroend

Function .onInit
  ${IfNot} ${AtLeastWin10}
  ${OrIfNot} ${RunningX64}
    !insertmacro Fail "Lanesmith needs 64-bit Windows 10 or newer."
  ${EndIf}
  !insertmacro Begin
FunctionEnd

Function RemoveIncoming
  SetOutPath $PROFILE ; Windows can't move or delete the folder that a program is in
  RMDir /r "${INCOMING}"
FunctionEnd

Function .onInstFailed
  Call RemoveIncoming
FunctionEnd

Section
  ; Beside the installed copy, which stays whole if the disk fills up.
  Call RemoveIncoming
  SetOutPath "${INCOMING}"
  File /r "${FILES}"
  SetOutPath $PROFILE
  DetailPrint "Checking the new copy, and stopping the old one"
  !insertmacro Step "${INCOMING}\runtime\python.exe" make-room "Lanesmith wasn't installed"

  WriteUninstaller "$INSTDIR\Uninstall.exe"
  WriteRegStr HKCU "${APPS_LIST_KEY}" DisplayName "Lanesmith"
  WriteRegStr HKCU "${APPS_LIST_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${APPS_LIST_KEY}" DisplayIcon "$INSTDIR\Uninstall.exe"
  WriteRegStr HKCU "${APPS_LIST_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${APPS_LIST_KEY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${APPS_LIST_KEY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${APPS_LIST_KEY}" EstimatedSize ${SIZE_KB}
  WriteRegDWORD HKCU "${APPS_LIST_KEY}" NoModify 1
  WriteRegDWORD HKCU "${APPS_LIST_KEY}" NoRepair 1
  !insertmacro MoveIn runtime
  !insertmacro MoveIn Scripts
  !insertmacro MoveIn Licences.txt
  Call RemoveIncoming
  !insertmacro Step "$INSTDIR\runtime\python.exe" add-entries "Its menu entries weren't added"

  ${GetParameters} $0
  ClearErrors
  ${GetOptions} $0 /NOSTART $1
  ${If} ${Errors}
    Exec '"$INSTDIR\runtime\pythonw.exe" -P -m lanesmith.tray --window'
  ${EndIf}
SectionEnd

Function un.onInit
  !insertmacro Begin
FunctionEnd

Section Uninstall
  SetOutPath $PROFILE
  ; Scripts goes first, so without it an earlier try has done this step.
  ${If} ${FileExists} "$INSTDIR\Scripts\lanesmith.exe"
    !insertmacro Step "$INSTDIR\runtime\setup-steps.exe" withdraw "Lanesmith wasn't removed"
  ${EndIf}
  !insertmacro Remove Scripts "RMDir /r"
  !insertmacro Remove runtime "RMDir /r"
  !insertmacro Remove Licences.txt Delete
  DeleteRegKey HKCU "${APPS_LIST_KEY}"
  !insertmacro UntilGone "$INSTDIR\Uninstall.exe" 'Delete "$INSTDIR\Uninstall.exe"'
  ${IfNot} ${FileExists} "$INSTDIR\Uninstall.exe"
    Delete "$INSTDIR\lanesmith-setup.json"
  ${EndIf}
  RMDir "$INSTDIR" ; it stays if the user has put something there
SectionEnd
